"""The command and the examples."""

import json
import re
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from chunked import write_nifti
from images import encode, make_image
from programs import BUILD, ROOT, output, run
from support import write
from waveforms import manifest, stored


@pytest.fixture(scope="module")
def stripes(tmp_path_factory):
    """Two classes: images with upright stripes, and with level ones."""
    files = {}
    for i in range(60):
        pixels = (
            make_image(48, 48, i) // 2 + (np.arange(48) // 3 % 2 * 100).astype(np.uint8)[:, None]
        )
        files[f"upright/{i}.jpg"] = encode(pixels, "JPEG")
        files[f"level/{i}.jpg"] = encode(pixels.swapaxes(0, 1), "JPEG")
    return write(tmp_path_factory.mktemp("stripes"), files)


def test_info(stripes):
    assert re.search(
        r"samples +120\n.*image +uint8 \(None,\)", run("feedline", "info", stripes).stdout, re.S
    )
    result = run(
        "feedline",
        "info",
        stripes,
        "--json",
        "--file-filters",
        "1?.JPG",
        "2.*",
        "--classes",
        '["upright", "level"]',
    )
    report = json.loads(result.stdout)
    assert (report["format"], report["samples"]) == ("file", 22)
    assert report["fields"]["label"] == {"dtype": "int64", "shape": []}
    assert report["metadata"]["class_to_idx"] == {"upright": 0, "level": 1}


def test_bench(stripes):
    report = json.loads(
        run("feedline", "bench", stripes, "--seconds=0.01", "--threads=3", "--json").stdout
    )
    assert (report["pipeline"], report["threads"]) == ("train", 3) and report["samples"] >= 64


def test_exit_statuses(tmp_path):
    write(tmp_path, {"a.jpg": b""})
    bad = run("feedline", "bench", tmp_path)
    assert bad.returncode == 1 and "a.jpg: not an image" in bad.stderr
    for wrong in (
        ["info"],
        ["info", tmp_path / "x"],
        ["info", tmp_path, "--nope"],
        ["bench", tmp_path, "--batch-size=0"],
        [],
    ):
        assert run("feedline", *wrong).returncode == 2


def losses_of(example, *arguments):
    printed = output(sys.executable, ROOT / f"examples/{example}.py", *arguments)
    return [float(loss) for loss in re.findall(r"loss ([\d.]+)", printed)]


def test_the_torch_example_learns(stripes):
    losses = losses_of("train_torch", stripes, "--size=32")
    assert len(losses) == 10 and losses[-1] < losses[0] / 3


def test_timms_recipe_learns(stripes):
    """Mixed and smoothed labels keep the loss from coming near 0."""
    losses = losses_of("classification", stripes, "--size=32")
    assert np.mean(losses[-5:]) < 0.85 * losses[0]


def test_the_cpp_example(stripes):
    assert "epoch 1: 120 samples" in run(BUILD / "train_loop", stripes).stdout


def test_the_demo(stripes, tmp_path):
    assert (
        "images/s"
        in run(sys.executable, ROOT / "examples/demo.py", stripes, tmp_path / "sheet.png").stdout
    )
    assert np.asarray(Image.open(tmp_path / "sheet.png"))[-224:, -224:].std() > 10


def test_index_and_cache(tmp_path):
    write(tmp_path, {"a.csv": b"1,2\n", "b.csv": b"3,4\n5,6\n"})
    report = json.loads(run("feedline", "index", tmp_path, "--label=0", "--json").stdout)
    assert (report["format"], report["samples"], report["cache"]["entries"]) == ("csv", 3, 2)
    assert "2 entries" in run("feedline", "cache").stdout
    assert "0 entries" in run("feedline", "cache", "--clear").stdout


def test_the_fashion_mnist_example_learns():
    if not Path("/usr/share/datasets/fashion-mnist").is_dir():
        pytest.skip("the package dataset-fashion-mnist is not installed")
    printed = output(sys.executable, ROOT / "examples/fashion_mnist.py")
    assert float(re.findall(r"accuracy ([\d.]+)%", printed)[-1]) >= 85


def test_the_detection_example_learns(tmp_path):
    rng, files = np.random.default_rng(0), {"classes.txt": b"red\ngreen\n"}
    for i in range(64):
        pixels, (x, y) = make_image(48, 48, i) // 4, rng.integers(0, 24, 2)
        pixels[y : y + 24, x : x + 24, i % 2] = 250
        files[f"images/{i}.jpg"] = encode(pixels, "JPEG")
        files[f"labels/{i}.txt"] = f"{i % 2} {(x + 12) / 48} {(y + 12) / 48} 0.5 0.5".encode()
    losses = losses_of("detection", write(tmp_path, files), "--size=64")
    assert losses[-1] < losses[0] / 3


def test_the_volumes_example_learns(tmp_path):
    """The organ is a bright ball in noise."""
    rng, places = np.random.default_rng(0), np.indices((40, 36, 32)).T
    for folder in "imagesTr", "labelsTr":
        (tmp_path / folder).mkdir()
    for case in range(5):
        mask = (np.linalg.norm(places - rng.integers(8, 24, 3), axis=-1) < 7).astype(np.uint8)
        scan = (rng.normal(0, 40, mask.shape) + 150 * mask).astype(np.int16)
        write_nifti(tmp_path / f"imagesTr/case_{case}_0000.nii.gz", scan)
        write_nifti(tmp_path / f"labelsTr/case_{case}.nii.gz", mask)
    printed = output(sys.executable, ROOT / "examples/volumes.py", tmp_path, "--side=16")
    losses = [float(loss) for loss in re.findall(r"loss ([\d.]+)", printed)]
    assert losses[-1] < losses[0] / 3 and float(re.findall(r"Dice ([\d.]+)", printed)[0]) > 0.7


def test_the_speech_example_learns(tmp_path):
    """Each letter is a tone."""
    rng, files, lines = np.random.default_rng(0), {}, []
    for i in range(32):
        letters = rng.permutation(5)[: rng.integers(3, 6)]
        tones = np.sin(np.outer(0.1 + 0.4 * letters, np.arange(2000))).ravel()
        files[f"{i}.wav"] = stored(tones / 2 + rng.normal(0, 0.01, len(tones)), 16000)
        lines.append({"audio_filepath": f"{i}.wav", "text": bytes(list(97 + letters)).decode()})
    write(tmp_path, files | {"a.json": manifest(*lines)})
    losses = losses_of("speech", tmp_path / "a.json", "--seconds=3")
    assert losses[-1] < losses[0] / 10
