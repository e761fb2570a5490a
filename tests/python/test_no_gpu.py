"""What can be shown of the GPU paths without a GPU."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import feedline as fl
from support import run_python

STAND_IN = Path(__file__).parents[2] / "build/test/tests/cpp/libfeedline_cuda.so"
NEEDS_NO_GPU = "not torch and not slow_stream and not nvdec"

ASK_FOR_A_GPU = """
    data = fl.readers.python([1])
    for ask in (
        lambda: fl.Loader(data, device="cuda"),
        lambda: data.cache("cuda"),
        lambda: fl.image.decode(device="cuda:0"),
    ):
        try:
            ask()
        except fl.Error as error:
            print(error)
"""


@pytest.fixture
def module(tmp_path, monkeypatch):
    """Where the CUDA module belongs, in a copy of the package that child processes import."""
    shutil.copytree(Path(fl.__file__).parent, tmp_path / "feedline")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    return tmp_path / "feedline/lib/libfeedline_cuda.so"


def test_the_gpu_tests_pass_on_the_stand_in(module):
    shutil.copy(STAND_IN, module)
    tests = Path(__file__).with_name("test_gpu.py")
    command = [sys.executable, "-m", "pytest", "-q", tests, "-k", NEEDS_NO_GPU]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0 and " passed" in result.stdout, result.stdout + result.stderr


def test_without_nvdec_frames_are_neither_skipped_nor_decoded_on_the_host(module, data):
    shutil.copy(STAND_IN, module)
    if Path("/dev/nvidiactl").exists():
        pytest.skip("FFmpeg would hand the stand-in's context to a real driver")
    code = """
        try:
            next(iter(fl.Loader(fl.open(sys.argv[1], device="cuda"), 1, on_error="skip")))
        except fl.Error as error:
            print(type(error).__name__, error)
    """
    output = run_python(code, data / "video/torchcodec/nasa_13013.mp4")
    assert (
        output.startswith("Error") and "nasa_13013.mp4" in output and "use device='cpu'" in output
    )


def test_without_a_gpu_the_error_says_what_to_do(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    errors = run_python(ASK_FOR_A_GPU).splitlines()
    assert len(errors) == 3 and all(e.startswith("no device can be used") for e in errors)


def test_without_the_module_too(module):
    module.unlink(missing_ok=True)
    assert run_python(ASK_FOR_A_GPU).count("built without CUDA") == 3


def test_an_unknown_device():
    with pytest.raises(ValueError, match="unknown device 'gpu'"):
        fl.Loader(fl.readers.python([1]), device="gpu")
