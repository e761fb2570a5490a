"""Many ranks under torchrun, and the loader in other people's training loops."""

import collections
import json
import re
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import feedline as fl
from images import encode
from remote_support import write_tars
from servers import HOST, free_ports
from support import counting, valid_rows, write

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(autouse=True)
def on_loopback(monkeypatch, tmp_path):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    monkeypatch.setenv("MASTER_ADDR", HOST)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.chdir(tmp_path)


def python(*arguments, fails=False):
    command = [sys.executable, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert (result.returncode != 0) == fails, result.stderr
    return result.stdout


def torchrun(ranks, *arguments, fails=False):
    launcher = f"--nproc-per-node={ranks} --master-addr={HOST} --master-port={free_ports(1)[0]}"
    return python("-m", "torch.distributed.run", *launcher.split(), *arguments, fails=fails)


def script(code):
    """Its ranks do without torch, which takes seconds to import."""
    prelude = """
        import json, os, signal, sys, time
        from pathlib import Path
        import feedline as fl

        def meet():
            Path(f"here-{os.environ['RANK']}").touch()
            while len(list(Path().glob("here-*"))) < int(os.environ["WORLD_SIZE"]):
                time.sleep(0.001)
    """
    Path("script.py").write_text(textwrap.dedent(prelude) + textwrap.dedent(code))
    return "script.py"


def test_four_ranks_are_killed_and_three_finish_their_epoch(tmp_path, url):
    shards = f"{url}/{write_tars(tmp_path, 5, 41, 100)}"
    code = script("""
        loader = fl.Loader(fl.open(sys.argv[1]), 4, shuffle=True, distributed=True)
        resumes = len(sys.argv) > 2
        if resumes:
            loader.load_state_dict(json.loads(Path("state").read_text()))
        for batch in loader:
            # A resumed run repeats the steps that came after the checkpoint.
            if resumes or loader.step <= 5:
                with open("seen", "a") as log:
                    log.write("".join(f"{label} " for label in batch["cls"][batch.valid]))
            if not resumes and loader.step == 5 and os.environ["RANK"] == "0":
                Path("state").write_text(json.dumps(loader.state_dict()))
            if not resumes and loader.step == 7:
                meet()
                os.kill(os.getpid(), signal.SIGKILL)
    """)
    torchrun(4, code, shards, fails=True)
    assert len(Path("seen").read_text().split()) == 4 * 4 * 5
    torchrun(3, code, shards, "resume")
    assert sorted(map(int, Path("seen").read_text().split())) == list(range(205))


def test_eight_ranks_that_start_together_build_each_index_once(tmp_path, url, proxy):
    shards = f"{url}/{write_tars(tmp_path, 6, 100, 10_000)}"
    torchrun(8, script("meet(); assert len(fl.open(sys.argv[1], ext='cls')) == 600"), shards)
    # Only a scan gets this far into a shard.
    scans = collections.Counter(r.path for r in proxy.requests if 900_000 in r.range)
    assert list(scans.values()) == [1] * 6


def test_a_job_that_is_killed_while_it_indexes_leaves_nothing_in_the_way(
    tmp_path, url, proxy, cache_folder
):
    shard = f"{url}/{write_tars(tmp_path, 1, 100, 10_000)}"
    code = "import sys, feedline; sys.stdin.read(); feedline.open(sys.argv[1])"
    with subprocess.Popen([sys.executable, "-c", code, shard], stdin=subprocess.PIPE) as job:
        proxy.spoil = lambda request: job.kill() if 900_000 in request.range else None
    assert [entry.suffix for entry in cache_folder.iterdir()] == [".part"]
    assert fl.open(shard).column("cls").tolist() == list(range(100))
    assert [entry.suffix for entry in cache_folder.iterdir()] == [".entry"]


def test_blocks_mix_a_sorted_dataset_and_resume_on_as_many_ranks():
    dataset = counting(20_000)
    loader = fl.Loader(dataset, 100, shuffle="blocks", rank=1, world_size=2)
    epoch = list(loader)
    assert min(len(set(batch.index // 1000)) for batch in epoch) >= 10

    loader.set_epoch(0)
    batches = iter(loader)
    before = [next(batches) for _ in range(7)]
    state = json.loads(json.dumps(loader.state_dict()))
    resumed = fl.Loader(dataset, 64, shuffle="blocks", rank=1, world_size=2)
    resumed.load_state_dict(state)
    assert valid_rows(before) + valid_rows(resumed) == valid_rows(epoch)
    with pytest.raises(fl.OptionError, match="same number of ranks: 2, not 3"):
        fl.Loader(dataset, 100, shuffle="blocks", world_size=3).load_state_dict(state)
    with pytest.raises(fl.OptionError, match="leave out shuffle"):
        fl.Loader(dataset, 100, shuffle="blocks", sampler=fl.weighted([1] * 20_000, 10))


@pytest.fixture
def photos(tmp_path):
    """Dark and bright images, of which 25 are held out."""
    rng = np.random.default_rng(0)
    noise = {
        f"{i % 2}/{i}.png": rng.integers(0, 100, (20, 20, 3)) + i % 2 * 150 for i in range(125)
    }
    return write(tmp_path / "photos", {name: encode(np.uint8(p)) for name, p in noise.items()})


def test_the_torchrun_example_counts_exactly_and_resumes(photos):
    run = [EXAMPLES / "train_ddp.py", photos, "--size=16"]
    assert re.fullmatch(r"epoch 0: \d+ of 25 right\n", torchrun(2, *run, "--epochs=1"))
    assert re.fullmatch(r"(epoch [12]: \d+ of 25 right\n){2}", torchrun(1, *run, "--epochs=3"))


def test_the_lightning_example_counts_exactly(photos):
    run = [EXAMPLES / "train_lightning.py", photos, "--size=16", "--epochs=2", "--devices=2"]
    assert re.search(r"\d+ of 25 right\n$", python(*run))


def test_the_jax_example_learns(photos):
    losses = re.findall(r"loss (\S+)", python(EXAMPLES / "train_jax.py", photos, "--epochs=3"))
    assert float(losses[2]) < float(losses[0]) / 3


def test_accelerate_does_not_pass_off_the_same_batches_as_shares(monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    code = script("""
        from accelerate import Accelerator
        def rows(**options):
            loader = accelerator.prepare(fl.Loader(fl.readers.python(range(4)), 4, **options))
            return [batch.index.tolist() for batch in loader]
        accelerator = Accelerator(cpu=True)
        rank = accelerator.process_index
        assert rows(distributed=True) == [[rank, rank + 2]]
        try:
            rows()
        except fl.OptionError as error:
            Path(f"error-{rank}").write_text(str(error))
        accelerator.end_training()
    """)
    torchrun(2, code)
    assert all("distributed=True" in Path(f"error-{rank}").read_text() for rank in (0, 1))


def test_the_hosts_of_jax_are_ranks(monkeypatch):
    monkeypatch.setenv("JAX_PLATFORMS", "cpu")
    code = script("""
        import jax
        jax.config.update("jax_cpu_collectives_implementation", None)
        address, rank = sys.argv[1], int(sys.argv[2])
        alone = {"coordinator_bind_address": address, "cluster_detection_method": "deactivate"}
        jax.distributed.initialize(address, 2, rank, **alone)
        dataset = fl.readers.python(range(4))
        print([batch.index.tolist() for batch in fl.Loader(dataset, 4, distributed=True)])
        try:
            iter(fl.Loader(dataset, 4))
        except fl.OptionError as error:
            print(error)
    """)
    address = f"{HOST}:{free_ports(1)[0]}"
    with ThreadPoolExecutor(2) as pool:
        printed = list(pool.map(lambda rank: python(code, address, rank), (0, 1)))
    assert "[[0, 2]]\nJAX runs 2 processes" in printed[0]
    assert "[[1, 3]]\nJAX runs 2 processes" in printed[1]
