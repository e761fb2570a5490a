"""What `load_plugin` refuses. The guide to extending has a plugin that works."""

import re
from pathlib import Path

import pytest

import feedline as fl
from programs import output


def test_the_headers_in_the_package_name_its_version():
    header = Path(fl.get_include(), "feedline/plugin.h").read_text()
    assert re.search(r'FEEDLINE_HEADERS_VERSION "(.*)"', header)[1] == fl.__version__


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ('const char feedline_plugin_version[] = "0.0.1";', r"built for Feedline 0\.0\.1"),
        ("void feedline_plugin(void) {}", "registered no format and no op"),
        ("extern int absent; int* use = &absent;", "cannot load the plugin: .*absent"),
    ],
)
def test_a_library_that_does_not_fit(tmp_path, code, words):
    output("cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "plugin.so", input=code)
    with pytest.raises(fl.Error, match=words):
        fl.load_plugin(tmp_path / "plugin.so")
    with pytest.raises(fl.NotFoundError, match="no such plugin"):
        fl.load_plugin(tmp_path / "other.so")
