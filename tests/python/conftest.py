import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

import feedline as fl

pytest_plugins = ["remote_support"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

# A shell's background job ignores Ctrl-C, and so would the processes that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("FEEDLINE_TEST_DATA", "../shared/data")).absolute()
    if not folder.is_dir():
        assert "FEEDLINE_TEST_DATA" not in os.environ, f"FEEDLINE_TEST_DATA: there is no {folder}"
        pytest.skip(f"there are no real files at {folder}: set FEEDLINE_TEST_DATA")
    return folder


@pytest.fixture(autouse=True)
def cache_folder(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("FEEDLINE_CACHE", str(folder))
    yield folder
    fl.configure(**dict.fromkeys(fl.configure()))
