site_name: Feedline
site_dir: build/site
strict: true
# So that the site also works from a folder, without a server.
use_directory_urls: false
theme:
  name: readthedocs
  navigation_depth: 2
hooks:
  - tools/site_hooks.py
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - index.md
  - install.md
  - tutorial.md
  - Guides:
      - guides/from-torch.md
      - guides/classification.md
      - guides/self-supervised.md
      - guides/detection.md
      - guides/speech.md
      - guides/video.md
      - guides/volumes.md
      - guides/tables.md
      - guides/language-models.md
      - guides/distributed.md
      - guides/object-stores.md
      - inspect.md
      - gpu.md
      - extending.md
  - Reference:
      - reference/formats.md
      - reference/readers.md
      - reference/datasets.md
      - reference/transforms.md
      - reference/ops.md
      - reference/annotations.md
      - reference/audio.md
      - reference/video.md
      - reference/chunked-arrays.md
      - reference/tables.md
      - reference/tokens.md
      - reference/loader.md
      - reference/loader-options.md
      - reference/storage.md
      - reference/settings.md
      - reference/errors.md
      - reference/command.md
      - reference/cpp.md
      - reference/c.md
      - reference/java.md
  - Replacing another library:
      - compat/dali.md
      - compat/mxnet.md
      - compat/record-reader.md
      - compat/npy-loader.md
      - compat/holofile-source.md
  - The project:
      - CHANGELOG.md
      - benchmarks.md
      - architecture.md
      - testing.md
