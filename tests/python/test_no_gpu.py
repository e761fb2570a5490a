"""What can be shown of the GPU paths without a GPU, on the fakes of NVIDIA's libraries."""

import ctypes.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import feedline as fl
from support import run_python

BUILD = Path(__file__).parents[2] / "build/test"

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

EXPLAIN_DECODING = """
    print(fl.readers.python([b""]).map("data", fl.image.decode(device="cuda")).explain())
"""

# Two CPU devices stand for the host and a GPU. The import is JAX's own but for the memory.
JAX_ON_A_SECOND_DEVICE = """
    import weakref
    import jax
    jax.config.update("jax_num_cpu_devices", 2)
    from_dlpack, sources = jax.dlpack.from_dlpack, []

    def import_to_second_device(array):
        if not isinstance(array, fl.DeviceArray):
            return from_dlpack(array)
        imported = jax.device_put(array.numpy(), jax.devices()[1])
        sources.append((weakref.ref(array), imported))
        return imported

    jax.dlpack.from_dlpack = import_to_second_device
    loader = fl.Loader(fl.readers.python(list(range(40))), 2, device="cuda", output="jax")
"""


@pytest.fixture
def module(tmp_path, monkeypatch):
    """Where the CUDA module belongs, in a copy of the package that child processes import."""
    shutil.copytree(Path(fl.__file__).parent, tmp_path / "feedline")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    return tmp_path / "feedline/lib/libfeedline_cuda.so"


@pytest.fixture
def fakes(module, tmp_path, monkeypatch):
    """Gives that copy a driver, and NVIDIA's wheels beside it, whose folder it returns."""
    shutil.copy(BUILD / "tests/cpp/libfeedline_cuda.so", module)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(BUILD / "tests/cpp/fake_cuda"), prepend=os.pathsep)
    return shutil.copytree(BUILD / "nvidia", tmp_path / "nvidia", symlinks=True)


def test_the_gpu_tests_pass_on_the_fakes(fakes, data, monkeypatch):
    monkeypatch.setenv("FAKE_NVDEC_VIDEO", str(data / "video/torchcodec/nasa_13013.mp4"))
    tests = Path(__file__).with_name("test_gpu.py")
    command = [sys.executable, "-m", "pytest", "-q", tests, "-k", "not real_videos"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0 and "skipped" not in result.stdout, result.stdout + result.stderr


@pytest.mark.skipif(ctypes.util.find_library("nvjpeg") is not None, reason="the system has nvJPEG")
def test_nvjpeg_is_used_once_its_wheel_is_installed(fakes):
    assert "nvJPEG's hardware engine decodes 50%" in run_python(EXPLAIN_DECODING)
    shutil.rmtree(fakes)
    assert "install the package nvidia-nvjpeg" in run_python(EXPLAIN_DECODING)


def test_a_jax_step_can_take_a_field_and_valid_together(fakes):
    code = """
    step = jax.jit(lambda values, valid: values * valid, donate_argnums=0)
    print(sum(int(step(batch["data"], batch.valid).sum()) for batch in loader))
    """
    assert run_python(JAX_ON_A_SECOND_DEVICE + code).strip() == str(sum(range(40)))


def test_jax_gets_a_copy_whose_source_lives_until_it_is_made(fakes):
    code = """
    import threading
    from feedline import _jax

    class Signal(threading.Event):
        block_until_ready = threading.Event.wait

    made, copy = Signal(), _jax._copy_with_signal
    _jax._copy_with_signal = lambda array: (copy(array)[0], made)
    values = next(iter(loader))["data"]
    source, imported = sources[0]
    print(values.unsafe_buffer_pointer() != imported.unsafe_buffer_pointer(), source() is not None)
    made.set()
    _jax._waiter().submit(int).result()
    print(source() is None)
    """
    assert run_python(JAX_ON_A_SECOND_DEVICE + code).split() == ["True"] * 3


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
