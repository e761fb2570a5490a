"""The installed libraries, as an outside project sees them, and the package beside others."""

import importlib.util
import os
import re
import sys
from pathlib import Path

import pytest

from images import encode, make_image
from programs import BUILD, ROOT, output
from support import write
from videos import write_video
from waveforms import stored, waveform

OUTSIDE_PROJECT = f"""
cmake_minimum_required(VERSION 3.25)
project(outside C CXX)
find_package(feedline 0.1 REQUIRED)
add_executable(in_cpp {ROOT}/examples/train_loop.cc)
target_link_libraries(in_cpp feedline::feedline)
add_executable(in_c {ROOT}/examples/train_loop.c)
target_link_libraries(in_c feedline::c feedline::mxnet)
"""

# Each runs the other library's own codecs.
NEIGHBOURS = {
    "torch": "from torchvision import io; io.decode_image('a.jpg'); io.decode_image('a.png')",
    "tensorflow": "import tensorflow as tf; tf.io.decode_image(tf.io.read_file('a.jpg'))",
    "cv2": "import cv2; assert cv2.imread('a.tif').any() and cv2.VideoCapture('a.mp4').read()[0]",
    "av": "import av; next(av.open('a.mp4').decode(video=0))",
}
OURS = """
import feedline as fl
images = fl.open("a.{jpg,png,tif,webp}").map("image", fl.image.decode()).column("image")
audio = fl.open("a.ogg").map("audio", fl.audio.decode(4000)).column("audio")
print([array.sum() for array in (*images, *audio, fl.open("a.mp4")[0]["frames"])])
"""


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    output("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="module")
def media(tmp_path_factory):
    kinds = {"jpg": "JPEG", "png": "PNG", "tif": "TIFF", "webp": "WEBP"}
    files = {f"a.{ending}": encode(make_image(), kind) for ending, kind in kinds.items()}
    folder = write(tmp_path_factory.mktemp("media"), files)
    write(folder, {"a.ogg": stored(waveform(4000), 8000, "OGG")})
    return write_video(folder / "a.mp4").parent


@pytest.fixture
def photos(tmp_path):
    return write(tmp_path / "photos", {f"{i}.jpg": encode(make_image(), "JPEG") for i in range(20)})


def check_examples(folder, photos):
    assert "epoch 1: 20 samples" in output(folder / "in_cpp", photos)
    assert "\n4 samples" in output(folder / "in_c", photos)


def test_find_package(prefix, photos, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(OUTSIDE_PROJECT)
    output("cmake", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}", ".", cwd=tmp_path)
    output("ninja", cwd=tmp_path)
    check_examples(tmp_path, photos)


def test_pkg_config(prefix, photos, tmp_path):
    (folder,) = prefix.glob("**/pkgconfig")
    for program, package, compiler in [
        ("in_cpp", "feedline", ["c++", "-std=c++20", ROOT / "examples/train_loop.cc"]),
        ("in_c", "feedline_c", ["cc", ROOT / "examples/train_loop.c"]),
    ]:
        search = {**os.environ, "PKG_CONFIG_PATH": str(folder)}
        flags = output("pkg-config", "--cflags", "--libs", package, env=search).split()
        output(*compiler, *flags, f"-Wl,-rpath,{folder.parent}", "-o", tmp_path / program)
    check_examples(tmp_path, photos)


def test_the_command_finds_the_library_and_its_modules(prefix, media):
    assert "frames" in output(prefix / "bin/feedline", "info", media / "a.mp4")


def test_only_the_api_is_exported(prefix):
    """test_public_names.py has what must be."""
    declared = set(re.findall(r"\w+", "".join(map(Path.read_text, prefix.glob("include/**/*.h")))))
    for library in prefix.glob("**/*.so"):
        symbols = output("nm", "-DC", "--defined-only", "--just-symbols", library).splitlines()
        assert symbols
        for symbol in symbols:
            name = re.sub(r"^.* for |\[abi:\w+\]|(operator|[<(]).*", "", symbol)
            is_module_entry = re.fullmatch(r"feedline_\w+_\d+", name)
            assert re.match(r"feedline::|fl_|MX", name) or is_module_entry, symbol
            assert set(re.findall(r"\w+", name)) <= declared or is_module_entry, symbol


def test_importing_loads_nothing_large():
    code = "import sys, feedline; print(*sys.modules, open('/proc/self/maps').read())"
    loaded = output(sys.executable, "-c", code)
    assert "libfeedline.so" in loaded
    assert not re.search(r"\b(feedline.compat|torch|jax|PIL|libcurl|libavcodec|libcuda)\b", loaded)


@pytest.mark.parametrize("neighbour", NEIGHBOURS)
def test_importing_before_and_after(neighbour, media):
    if not importlib.util.find_spec(neighbour):
        pytest.skip(f"{neighbour} is not installed")
    theirs = NEIGHBOURS[neighbour]
    alone = output(sys.executable, "-c", OURS, cwd=media)
    assert output(sys.executable, "-c", f"{theirs}\n{OURS}{theirs}", cwd=media) == alone
    assert output(sys.executable, "-c", f"{OURS}{theirs}\n{OURS}", cwd=media) == 2 * alone


@pytest.mark.parametrize(("version", "is_taken"), [("6.0.999", True), ("6.0.1", False)])
def test_an_environments_own_cpp_runtime_is_loaded_if_it_is_newer(tmp_path, version, is_taken):
    """Its other packages need it, as torch does in a conda environment."""
    (system,) = set(re.findall(r"/.*libstdc\+\+.*", Path("/proc/self/maps").read_text()))
    own = write(tmp_path, {f"lib/libstdc++.so.{version}": Path(system).read_bytes()}) / "lib"
    (own / "libstdc++.so.6").symlink_to(f"libstdc++.so.{version}")
    code = f"import sys, sysconfig; sysconfig.get_config_vars(); sys.base_prefix = '{tmp_path}'\n"
    code += "import feedline; print(open('/proc/self/maps').read())"
    (loaded,) = set(re.findall(r"/.*libstdc\+\+.*", output(sys.executable, "-c", code)))
    assert loaded.startswith(str(own)) == is_taken
