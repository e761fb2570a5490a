"""The order of the layers, as cmake/layers.cmake states it."""

import re

import pytest

from programs import ROOT

LAYERS = re.search(r"set\(layers (.*)\)", (ROOT / "cmake/layers.cmake").read_text())[1].split()
# Headers alone, which need nothing from the library that it does not export.
LENT_TO_FACES = {
    "core/boxes.h",
    "core/choose.h",
    "platform/descriptor.h",
    "platform/shared_memory.h",
}
LENT_TO_MODULES = {
    "gpu/arithmetic.h",
    "gpu/driver.h",
    "media/ffmpeg.h",
    "platform/descriptor.h",
    "platform/files.h",
    "platform/poller.h",
    "storage/remote/http.h",
}


def includes(folder, opening='"'):
    files = [path for path in (ROOT / folder).rglob("*") if path.suffix in (".h", ".cc", ".cu")]
    assert files
    pattern = re.compile(rf'^\s*#\s*include {opening}([^">]+)', re.M)
    return [(path, header) for path in files for header in pattern.findall(path.read_text())]


def test_every_folder_is_a_layer():
    assert sorted(LAYERS) == sorted(folder.name for folder in (ROOT / "src").iterdir())


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_includes_only_those_above_it(layer):
    allowed = LAYERS[: LAYERS.index(layer) + 1]
    for path, header in includes(f"src/{layer}"):
        assert header.partition("/")[0] in allowed and ".." not in header, path
    for path, header in includes(f"src/{layer}", "<"):
        assert not (ROOT / "src" / header).exists(), path


def test_the_api_includes_only_itself_and_the_standard_library():
    for path, header in includes("include", '["<]'):
        assert re.fullmatch(r"feedline/.*|\w+|std\w+\.h", header), path


@pytest.mark.parametrize(
    ("folder", "lent"),
    [("bindings", LENT_TO_FACES), ("cli", LENT_TO_FACES), ("modules", LENT_TO_MODULES)],
)
def test_the_faces_and_modules_keep_to_their_interfaces(folder, lent):
    for path, header in includes(folder, '["<]'):
        assert header in lent or not (ROOT / "src" / header).is_file(), path


def test_the_pipeline_knows_no_modality():
    for path in (ROOT / "src/pipeline").iterdir():
        text = path.read_text()
        assert not re.search(
            r"image|pixel|audio|video|jpeg|box|mask|gpu|dynamic(_pointer)?_cast", text, re.I
        ), path
        assert set(re.findall(r'#include "(\w+)/', text)) <= {"core", "pipeline"}, path
