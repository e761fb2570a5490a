"""The manual: its code runs, its links lead somewhere, and its generated part is current."""

import contextlib
import json
import re
import runpy
import shlex
from pathlib import Path

import numpy as np
import pytest

import feedline as fl
import writers as w
from images import encode, make_image
from programs import ROOT, java, output
from sounds import manifest, sound, stored
from support import write
from videos import write_video

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def blocks(language):
    """By page and line. Of a block marked "diff LANGUAGE", the code after the change."""
    found = {}
    for page in PAGES:
        text = page.read_text()
        for block in re.finditer(rf"^```(diff )?{language}\n(.*?)^```", text, re.M | re.S):
            code = re.sub(r"^(-.*\n|[+ ])", "", block[2], flags=re.M) if block[1] else block[2]
            found[f"{page.stem}:{text.count(chr(10), 0, block.start()) + 1}"] = code
    assert found
    return found


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    """Every path that the manual names."""
    folder = tmp_path_factory.mktemp("manual")
    photo, mask = encode(make_image(260, 300), "JPEG"), encode(np.ones((260, 300), np.uint8))
    thing = {"image_id": 1, "category_id": 1, "bbox": [1, 1, 200, 200]}
    annotations = {
        "images": [{"id": i, "file_name": "1.jpg", "height": 260, "width": 300} for i in range(16)],
        "categories": [{"id": 1, "name": "cat"}],
        "annotations": [{**thing, "id": 1, "segmentation": [[1, 1, 200, 1, 9, 200]]}],
    }
    clip = write_video(folder / "kinetics/train/run/a.mp4", 32).read_bytes()
    speech = stored(sound(8000), 8000, "FLAC")
    class_folders = "imagenet/train", "train", "photos"
    files = {
        **{f"{root}/{i % 2}/{i}.jpg": photo for root in class_folders for i in range(9)},
        **{f"frames/a/{i}.jpg": photo for i in range(32)},
        **dict.fromkeys(["coco/train2017/1.jpg", "images/1.jpg"], photo),
        **dict.fromkeys(
            ["coco/annotations/instances_train2017.json", "annotations.json"],
            json.dumps(annotations).encode(),
        ),
        **{f"train-{i:03}.tar": w.tar([("a.mp4", clip)]) for i in range(128)},
        "masks/1.png": mask,
        "a.flac": speech,
        "LibriSpeech/dev-clean/1/2/1-2-0000.flac": speech,
        "train_manifest.json": manifest({"audio_filepath": "a.flac", "duration": 1}),
        "shards/0.tar": w.tar([("a.flac", speech)]),
        "weights.npy": w.npy(np.ones((2, 3), np.float32)),
        "train-images": w.idx(np.zeros((2, 28, 28), np.uint8)),
        "run.holo": w.holo(np.zeros((1024, 2, 2), np.uint16)),
        "numbers.bin": b"SQUARES",
    }  # fmt: skip
    return write(folder, files)


@pytest.fixture(autouse=True)
def in_world(world, monkeypatch):
    monkeypatch.chdir(world)


@pytest.fixture
def torch(monkeypatch, tmp_path):
    """As the only rank of a job."""
    import torch

    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    torch.distributed.init_process_group("gloo", f"file://{tmp_path}/job", rank=0, world_size=1)
    yield torch
    torch.distributed.destroy_process_group()


class Enough(Exception):
    pass


def step(*arrays):
    assert all(len(array) for array in arrays)
    raise Enough


@pytest.mark.parametrize("place", blocks("python"))
def test_python(place, torch, request):
    import boto3
    import torchvision

    code = blocks("python")[place]
    if place.startswith("storage:"):
        shard = w.tar((f"{i}.cls", b"0") for i in range(1251))
        assert request.getfixturevalue("s3").put("bucket/imagenet/train-0000.tar", shard)
    photos = fl.open("imagenet/train")
    decoded = photos.map("image", fl.image.decode(shape=(260, 300)))
    given = {
        "fl": fl, "torch": torch, "torchvision": torchvision, "boto3": boto3, "step": step,
        "ds": photos, "mean": 0.5, "std": 0.2, "rank": 0, "files": ["train-images"],
        "array": np.zeros((2, 3), np.float32), "model": lambda images: images.flatten(1),
        "loader": fl.Loader(decoded, 4, output="torch"),
    }  # fmt: skip
    needs_gpu = "cuda" in code and not torch.cuda.is_available()
    with pytest.raises(fl.Error, match="no device") if needs_gpu else contextlib.suppress(Enough):
        exec(code, given)
    for dataset in given.values():
        assert not isinstance(dataset, fl.Dataset) or dataset[0]


def test_commands():
    lines = "".join(blocks("sh").values()).splitlines()
    commands = [shlex.split(line) for line in lines if line.startswith("feedline ")]
    assert commands and all(output(*command) for command in commands)
    usage = output(ROOT / "run", "--help")
    for page in PAGES:
        for name in re.findall(r"\./run ([a-z][a-z-]*)", page.read_text()):
            assert f"\n  {name} " in usage


def hoisted(code):
    """The lines for the preprocessor, and the rest."""
    pattern = re.compile(r"^#.*\n", re.M)
    return "".join(pattern.findall(code)), pattern.sub("", code)


def run_compiled(source, *flags):
    folder = fl.compat.library_folder()
    output(
        *flags,
        source,
        f"-I{ROOT}/include",
        f"-L{folder}",
        f"-Wl,-rpath,{folder}",
        "-lfeedline",
        "-lfeedline_c",
    )
    return output("./a.out")


def test_cpp():
    parts = [hoisted(code) for code in blocks("cpp").values()]
    Path("manual.cc").write_text(f"""
        {"".join(includes for includes, _ in parts)}
        #include <cassert>
        #include <nlohmann/json.hpp>
        namespace fl = feedline;
        using namespace feedline::compat;
        struct Enough {{}};
        void step(auto values, auto...) {{ assert(!values.empty()); throw Enough(); }}
        void process(auto values) {{ step(values); }}
        int main() {{
          {"".join(f'try {{ {body} }} catch (Enough) {{}} std::puts("ran");' for _, body in parts)}
        }}""")
    assert run_compiled("manual.cc", "c++", "-std=c++20").split() == ["ran"] * len(parts)


def test_c():
    ((includes, body),) = map(hoisted, blocks("c").values())
    Path("manual.c").write_text(f"""{includes}
        #include <stdio.h>
        fl_dataset *files, *pictures; fl_op* ops[2]; fl_loader* loader; fl_batch* batch;
        fl_tensor* images; void* pixels; int64_t bytes;
        void step(void* data) {{ printf("%ld", data ? (long)bytes : 0); }}
        int main(void) {{ {body} }}""")
    assert run_compiled("manual.c", "cc") == str(9 * 224 * 224 * 3)


def test_java(world):
    (body,) = blocks("java").values()
    (
        world / "Manual.java"
    ).write_text(f"""import java.nio.*; import java.util.*; import org.feedline.*;
        class Manual {{
          public static void main(String[] arguments) {{ {body} }}
          static void step(Buffer pixels, Buffer labels) {{ System.out.print(labels.limit()); }}
        }}""")
    assert java(world / "Manual.java") == "9"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links(page):
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), (path, anchor)
    assert page == PAGES[0] or f"({page.relative_to(ROOT)})" in PAGES[0].read_text()


def test_the_page_of_formats_is_current():
    generated = runpy.run_path(ROOT / "tools/formats_page.py")["page"]()
    assert "`record_bytes`" in generated
    assert (ROOT / "docs/formats.md").read_text() == generated, "run ./run format"
