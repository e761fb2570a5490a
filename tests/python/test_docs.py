"""The manual: its code runs, its links lead somewhere, and its generated parts are current."""

import contextlib
import functools
import json
import os
import random
import re
import runpy
import shlex
import sys
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
import pytest

import feedline as fl
import report
import results
import writers as w
from chunked import write_for_the_manual
from images import encode, make_image
from programs import ROOT, java, output, run
from support import write
from tokens import make_tokenizer
from videos import write_film, write_video
from waveforms import manifest, stored, waveform

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
EXTENDING = ROOT / "docs/extending.md"
CIFAR = "cifar-10-batches-bin/data_batch_1.bin"


class Block(NamedTuple):
    code: str
    # From a "text" block that directly follows it.
    printed: str | None


def blocks(page, language):
    """Of a block marked "diff LANGUAGE", the code after the change."""
    lines = r"((?:(?!```).*\n)*)```\n"
    pattern = rf"^```(diff )?{language}\n{lines}(?:\n```text\n{lines})?"
    return [
        Block(
            re.sub(r"^(-.*\n|[+ ])", "", match[2], flags=re.M) if match[1] else match[2], match[3]
        )
        for match in re.finditer(pattern, page.read_text(), re.M)
    ]


def all_code(language, pages=PAGES):
    return [block.code for page in pages for block in blocks(page, language)]


def page_name(page):
    return str(page.relative_to(ROOT))


PHOTO = encode(make_image(260, 300), "JPEG")


def photo_shard(count):
    return w.tar(
        (f"{i}.{end}", data) for i in range(count) for end, data in [("jpg", PHOTO), ("cls", b"0")]
    )


CHAT = [{"role": "user", "content": "France?"}, {"role": "assistant", "content": "Paris."}]


def write_beans(path):
    import datasets

    kinds = {"image": datasets.Image(), "label": datasets.ClassLabel(names=["healthy", "rust"])}
    columns = {"image": [{"bytes": PHOTO}] * 16, "label": [0, 1] * 8}
    datasets.Dataset.from_dict(columns, datasets.Features(kinds)).to_parquet(path)


def review(stars):
    replies = [{"text": "Thanks", "likes": 2}]
    return {"text": "Good. " * 9, "stars": stars, "author": {"country": "NZ"}, "replies": replies}


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    """Every path that the manual names."""
    folder = tmp_path_factory.mktemp("manual")
    thing = {"image_id": 1, "category_id": 1, "bbox": [1, 1, 200, 200]}
    annotations = {
        "images": [{"id": i, "file_name": "1.jpg", "height": 260, "width": 300} for i in range(16)],
        "categories": [{"id": 1, "name": "cat"}],
        "annotations": [{**thing, "id": 1, "segmentation": [[1, 1, 200, 1, 9, 200]]}],
    }
    record = w.example({"image/encoded": [PHOTO], "image/class/label": [1]})
    clip = write_video(folder / "kinetics/train/run/a.mp4", 32).read_bytes()
    speech = stored(waveform(8000), 8000, "FLAC")
    class_folders = "imagenet/train", "imagenet/val", "train", "photos"
    masks = ["masks/1.png", "VOC2012/SegmentationClass/1.png"]
    masks += [f"cityscapes/gtFine/train/ulm/1_gtFine_{kind}.png" for kind in ("labelIds", "color")]
    write_film(folder / "talks/a.mp4", waveform(32000), 16000)
    files = {
        **{f"{root}/{i % 2}/{i}.jpg": PHOTO for root in class_folders for i in range(16)},
        **{f"frames/a/{i}.jpg": PHOTO for i in range(32)},
        **dict.fromkeys(["coco/train2017/1.jpg", "images/1.jpg"], PHOTO),
        **dict.fromkeys(
            ["coco/annotations/instances_train2017.json", "annotations.json"],
            json.dumps(annotations).encode(),
        ),
        **{f"shards/train-{i:03}.tar": photo_shard(2) for i in range(4)},
        **{f"videos-{i:03}.tar": w.tar([("a.mp4", clip)]) for i in range(4)},
        **{f"LibriSpeech/dev-clean/{i}/2/{i}-2-0000.flac": speech for i in range(2)},
        "records/train-0": w.tfrecord([record]),
        "labels.csv": b"photos/0/0.jpg,3\n",
        "patients.csv": b"age,weight,label\n61,72.5,1\n",
        **dict.fromkeys(masks, encode(np.ones((260, 300), np.uint8))),
        **{f"pets/images/{split}/1.jpg": PHOTO for split in ("train", "val")},
        **{f"pets/labels/{split}/1.txt": b"0 0.5 0.5 0.5 0.3" for split in ("train", "val")},
        "pets/data.yaml": b"train: images/train\nval: images/val\nnames: [cat]",
        "VOC2012/JPEGImages/1.jpg": PHOTO,
        "VOC2012/ImageSets/Segmentation/train.txt": b"1",
        "cityscapes/leftImg8bit/train/ulm/1_leftImg8bit.png": encode(make_image(260, 300)),
        "a.flac": speech,
        "train_manifest.json": manifest(json.loads(all_code("json")[0])),
        "speech/0.tar": w.tar([("a.flac", speech)]),
        CIFAR: np.random.default_rng(0).bytes(5 * 3073),
        "weights.npy": w.npy(np.ones((2, 3), np.float32)),
        "train-images": w.idx(np.zeros((2, 28, 28), np.uint8)),
        "reviews.jsonl": manifest(*map(review, range(1, 6))),
        "chats.jsonl": manifest({"messages": CHAT}),
        "tokens/train-0.bin": np.arange(5000, dtype=np.uint16).tobytes(),
        "run.holo": w.holo(np.zeros((1024, 2, 2), np.uint16)),
    }  # fmt: skip
    write_for_the_manual(folder)
    write_beans(folder / "beans/data/train-00000-of-00001.parquet")
    make_tokenizer().save_pretrained(folder / "tokenizer")
    return write(folder, files)


@pytest.fixture(autouse=True)
def in_world(world, monkeypatch):
    monkeypatch.chdir(world)


@pytest.fixture
def torch(monkeypatch, tmp_path):
    """On the CPU, as the only rank of a job, and with a tiny network for ResNet-50."""
    import torch
    import torchvision
    from torch import distributed, nn

    def network(num_classes=1000):
        return nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(3, num_classes))

    job = {"init_method": f"file://{tmp_path}/job", "rank": 0, "world_size": 1}
    join = functools.partial(distributed.init_process_group, **job)
    monkeypatch.setattr(distributed, "init_process_group", join)
    monkeypatch.setattr(torchvision.models, "resnet50", network)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield torch
    torch.set_num_threads(threads)
    if distributed.is_initialized():
        distributed.destroy_process_group()


@pytest.mark.parametrize(
    "page", [p for p in PAGES if blocks(p, "python") and p != EXTENDING], ids=page_name
)
def test_python(page, torch, request, capsys):
    """As a reader would paste it: in order, and with no name that the page does not define."""
    if page.stem == "object-stores":
        server = request.getfixturevalue("s3")
        for number in range(4):
            assert server.put(f"bucket/imagenet/train-{number:04}.tar", photo_shard(50))
    lacks_gpu = page.stem == "gpu" and torch.cuda.device_count() == 0
    random.seed(0)
    torch.manual_seed(0)
    names = {}
    for code, printed in blocks(page, "python"):
        with pytest.raises(fl.Error, match="no device") if lacks_gpu else contextlib.nullcontext():
            exec(code, names)
        said = capsys.readouterr().out
        assert printed in (None, said), f"it printed:\n{said}"
        assert all(value[0] for value in names.values() if isinstance(value, fl.Dataset))
    if page.stem == "tutorial":
        assert names["right"] >= 72


def test_commands():
    lines = "".join(all_code("sh")).splitlines()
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


def test_the_guide_to_extending():
    """In a process of its own, since what it registers cannot be taken back."""
    Path("extras.cc").write_text("".join(filter(is_of_extras, all_code("cpp"))))
    (build,) = all_code("sh", [EXTENDING])
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    output("bash", "-ec", build, env={**os.environ, "PATH": path})

    in_python, (code, printed) = blocks(EXTENDING, "python")
    assert output(sys.executable, "-c", in_python.code) == in_python.printed
    records = np.fromfile(CIFAR, np.uint8).reshape(5, -1)
    images = records[:, 1:].reshape(5, 3, 32, 32).transpose(0, 2, 3, 1)
    dump = "import numpy; numpy.savez('read', **next(iter(fl.Loader(cifar, 5))))"
    assert output(sys.executable, "-c", code + dump) == printed
    with np.load("read.npz") as read:
        assert np.array_equal(read["image"], images) and np.array_equal(
            read["label"], records[:, 0]
        )
        assert np.array_equal(read["brightness"], images.mean((1, 2, 3)))


def is_of_extras(code):
    return code.startswith("// extras.cc")


def test_cpp_excerpts():
    parts = [hoisted(code) for code in all_code("cpp") if not is_of_extras(code)]
    Path("manual.cc").write_text(f"""
        {"".join(includes for includes, _ in parts)}
        #include <cassert>
        #include <nlohmann/json.hpp>
        using namespace feedline::compat;
        struct Enough {{}};
        void step(auto values, auto...) {{ assert(!values.empty()); throw Enough(); }}
        void process(auto values) {{ step(values); }}
        int main() {{
          {"".join(f'try {{ {body} }} catch (Enough) {{}} std::puts("ran");' for _, body in parts)}
        }}""")
    assert parts and run_compiled("manual.cc", "c++", "-std=c++20").split() == ["ran"] * len(parts)


def test_c():
    ((includes, body),) = map(hoisted, all_code("c"))
    Path("manual.c").write_text(f"""{includes}
        #include <stdio.h>
        void step(void* data, int64_t bytes) {{ printf("%ld", data ? (long)bytes : 0); }}
        int main(void) {{ {body} }}""")
    assert run_compiled("manual.c", "cc") == str(16 * 224 * 224 * 3)


def test_java(world):
    (body,) = all_code("java")
    (
        world / "Manual.java"
    ).write_text(f"""import java.nio.*; import java.util.*; import org.feedline.*;
        class Manual {{
          public static void main(String[] arguments) {{ {body} }}
          static void step(Buffer pixels, Buffer labels) {{ System.out.print(labels.limit()); }}
        }}""")
    assert java(world / "Manual.java") == "16"


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=page_name)
def test_links_work_in_the_repository(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), (path, anchor)


def test_the_first_page_lists_every_other():
    index = ROOT / "docs/index.md"
    for page in set(PAGES[1:]) - {index}:
        assert f"({page.relative_to(index.parent)})" in index.read_text()


def test_the_site_builds(tmp_path):
    """A broken link or anchor, or a page that the navigation lacks, fails the build."""
    built = run(sys.executable, "-m", "mkdocs", "build", "-d", tmp_path, cwd=ROOT)
    assert built.returncode == 0, built.stderr
    assert "```" not in "".join(page.read_text() for page in tmp_path.rglob("*.html"))


def test_the_reference_is_current(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "tools")
    pages = runpy.run_path(ROOT / "tools/reference_pages.py")["pages"]()
    for name in "record_bytes", "num_magnitude_bins", "last_batch", "max_pixels":
        assert f"| `{name}` |" in "".join(pages.values())
    for path, text in pages.items():
        assert path.read_text() == text, "run ./run format"


def test_the_figures_are_those_that_were_measured():
    for path, text in report.pages(json.loads(report.RESULTS.read_text())).items():
        assert path.read_text() == text, "run ./run format"


def test_figures_of_one_setup_are_kept_and_the_chart_has_the_fastest_peer(tmp_path):
    def measured(*ratios):
        peers = [{"Loader": f"peer{r} 1.0", results.RATIO: [r, 1.0, 9.0]} for r in ratios]
        return {
            "rounds": 3,
            "samples": 0,
            "rows": [{"Loader": "Feedline", results.RATIO: None}, *peers],
        }

    setup = {"feedline": "1", "processor": "new", "threads": 2, "photos": 9, "photo_kb": 99}
    path = tmp_path / "results.json"
    results.store(path, {**setup, "threads": 1}, "val", measured(7.0))
    results.store(path, setup, "fixed", measured(5.0, 2.345, 3.0))
    results.store(path, {**setup, "processor": "old"}, "holo", measured(1234.5))
    readme, page, chart = report.pages(json.loads(path.read_text())).values()

    assert "![Fixed-length records: 2.3 times peer2.345; " in readme
    assert "2.3\N{MULTIPLICATION SIGN} peer2.345" in "".join(
        ElementTree.fromstring(chart).itertext()
    )
    assert "| 1,230 (1.00 to 9.00) |" in page and "--rounds 3" in page and "peer7" not in page
    assert " ".join(page.split()).count("It ran on old.") == 1
