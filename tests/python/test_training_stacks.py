"""Accelerate, Trainer, JAX and Ray Train: in this process, and under their launchers."""

import json
import os
import pickle
import re
import subprocess
import sys
import tempfile
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import feedline as fl
from feedline.compat._gathering import _chosen
from images import encode
from programs import output, run
from servers import HOST, free_ports
from support import counting, write
from test_distributed import EXAMPLES, on_loopback, python, torchrun  # noqa: F401


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    for name in ("HF_HUB_OFFLINE", "HF_HUB_DISABLE_TELEMETRY", "OMP_NUM_THREADS"):
        monkeypatch.setenv(name, "1")
    monkeypatch.setenv("JAX_PLATFORMS", "cpu")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")


@given(
    st.integers(1, 30), st.integers(1, 5), st.integers(1, 4), st.sampled_from(["partial", "pad"])
)
def test_gathered_rows_are_the_dataset_in_order(size, ranks, batch_size, last_batch):
    options = {"world_size": ranks, "last_batch": last_batch, "num_threads": 1}
    loaders = [fl.Loader(counting(size), batch_size, rank=r, **options) for r in range(ranks)]
    gathered = []
    for step in zip(*loaders, strict=True):
        valid = [batch.valid for batch in step]
        rows = _chosen(valid, list(map(len, valid)), batch_size, is_interleaved=True)
        gathered += [step[rank]["value"][row] for rank, row in rows]
    assert gathered == list(range(size))


def test_a_prepared_loader_tells_accelerate_where_the_epoch_ends(tmp_path):
    from accelerate import Accelerator

    accelerator = Accelerator(cpu=True, gradient_accumulation_steps=2)
    loader = fl.compat.accelerate.prepare(accelerator, fl.Loader(counting(5), 2, last_batch="pad"))
    syncs, values, texts = [], [], []
    for batch in loader:
        with accelerator.accumulate():
            syncs.append(accelerator.sync_gradients)
        values += accelerator.gather_for_metrics({"v": batch["value"]})["v"].tolist()
        texts += accelerator.gather_for_metrics([str(i) for i in batch.index.tolist()])
        if loader.step == 1:
            accelerator.save_state(tmp_path / "saved")
    assert (syncs, values, texts) == ([False, True, True], [0, 1, 2, 3, 4], list("01234"))
    assert accelerator.gradient_state.active_dataloader is None

    accelerator.load_state(tmp_path / "saved")
    assert [batch.index[0] for batch in loader] == [2, 4]
    assert [batch.index[0] for batch in accelerator.skip_first_batches(loader, 2)] == [4]


MODEL = """
class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.embedding = torch.nn.Embedding(50, 2)

    def forward(self, input_ids, attention_mask=None, labels=None):
        real = input_ids >= 0 if attention_mask is None else attention_mask
        logits = (self.embedding(input_ids) * real[..., None]).sum(1)
        return {"loss": torch.nn.functional.cross_entropy(logits, labels), "logits": logits}
"""
exec(MODEL)


def collator(samples):
    rows = [torch.tensor(sample["input_ids"]) for sample in samples]
    ids = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True)
    labels = torch.tensor([sample["label"] for sample in samples])
    return {"input_ids": ids, "attention_mask": ids > 0, "labels": labels}


def test_trainer_evaluates_datasets_and_loaders_as_it_does_a_list(tmp_path):
    import transformers

    items = [
        {"input_ids": np.uint16([i + 1] * (i % 3 + 1)), "label": i % 2, "note": "unused"}
        for i in range(21)
    ]
    dataset = fl.readers.python(items)
    arguments = transformers.TrainingArguments(
        tmp_path, per_device_eval_batch_size=4, use_cpu=True, max_steps=2, save_strategy="no"
    )

    def trainer(**options):
        return fl.compat.transformers.Trainer(Model(), arguments, **options)  # noqa: F821

    plain = [item | {"input_ids": item["input_ids"].tolist()} for item in items]
    expected = trainer(data_collator=collator).predict(plain)
    padded = fl.Loader(
        dataset, 5, last_batch="pad", pad={"input_ids": fl.Pad(mask="attention_mask")}
    )
    for ours in trainer(data_collator=collator).predict(dataset), trainer().predict(padded):
        np.testing.assert_allclose(ours.predictions, expected.predictions, rtol=1e-6)
        assert ours.label_ids.tolist() == [i % 2 for i in range(21)]
        assert ours.metrics["test_loss"] == pytest.approx(expected.metrics["test_loss"])
    with pytest.raises(fl.OptionError, match="'input_ids' varies in shape"):
        trainer().predict(dataset)

    training = trainer(train_dataset=padded)
    inputs = training._prepare_inputs(next(iter(training.get_train_dataloader())))
    assert inputs.index.tolist() == [0, 1, 2, 3, 4] and inputs.valid.all()
    arguments.train_sampling_strategy = "group_by_length"
    assert trainer(train_dataset=dataset, data_collator=collator).train().global_step == 2


@pytest.fixture
def photos(tmp_path):
    """Dark and bright images, of which 21 are held out."""
    rng = np.random.default_rng(0)
    noise = {
        f"{i % 2}/{i}.png": rng.integers(0, 100, (20, 20, 3)) + i % 2 * 150 for i in range(105)
    }
    return write(tmp_path / "photos", {name: encode(np.uint8(p)) for name, p in noise.items()})


# Each process that has it kills itself when it is about to take the second batch of epoch 1.
KILLER = """
import os, signal, feedline as fl
from pathlib import Path
finish = fl.Loader._finish
def dying(self, batch):
    if (self.epoch, self.step) == (1, 2) and len(self.dataset) > 21 and not Path(MARK).exists():
        if self._native.rank() == 1:
            Path(MARK).touch()
            os.kill(os.getpid(), signal.SIGKILL)
    return finish(self, batch)
fl.Loader._finish = dying
"""


@pytest.fixture
def kill_once(tmp_path, monkeypatch):
    """After a call, rank 1 of the next run is killed in the middle of its second epoch."""

    def arm():
        mark = tmp_path / "killed"
        write(tmp_path, {"hooks/sitecustomize.py": f"MARK = {str(mark)!r}{KILLER}".encode()})
        monkeypatch.setenv("PYTHONPATH", f"{tmp_path}/hooks", prepend=os.pathsep)
        return mark

    return arm


def same_weights(a, b):
    from safetensors.numpy import load_file

    first, second = (load_file(Path(folder, "model.safetensors")) for folder in (a, b))
    return first and all(np.array_equal(first[name], second[name]) for name in first)


@pytest.mark.slow
def test_accelerate_resumes_to_the_same_weights_and_counts_21(photos, kill_once, monkeypatch):
    def launch(folder, **options):
        """Its launcher starts several ranks on CPUs only through its path for GPUs."""
        launcher = "--multi_gpu --num_processes=2 --num_machines=1 --mixed_precision=no"
        launcher += f" --dynamo_backend=no --main_process_ip={HOST} --main_process_port={port()}"
        example = [EXAMPLES / "train_accelerate.py", photos, "--size=16", "--epochs=2"]
        example += ["--save-every=1", f"--checkpoints={folder}"]
        return python("-m", "accelerate.commands.launch", *launcher.split(), *example, **options)

    monkeypatch.setenv("ACCELERATE_USE_CPU", "true")
    assert re.fullmatch(r"(epoch \d: \d+ of 21 right\n){2}", launch("unbroken"))
    kill_once()
    launch("broken", fails=True)
    assert Path("broken/latest").read_text() == "broken/1-1"
    assert re.fullmatch(r"epoch 1: \d+ of 21 right\n", launch("broken"))
    assert same_weights("unbroken/1-3", "broken/1-3")
    assert not same_weights("unbroken/1-3", "broken/1-2")


def port():
    return free_ports(1)[0]


@pytest.mark.slow
def test_trainer_resumes_to_the_same_weights_and_counts_21(photos, kill_once):
    def launch(folder, **options):
        example = [EXAMPLES / "train_transformers.py", photos, "--size=16", "--epochs=2"]
        return torchrun(2, *example, "--save-every=1", f"--checkpoints={folder}", **options)

    assert re.search(r"\d+ of 21 right", launch("unbroken"))
    kill_once()
    launch("broken", fails=True)
    assert not Path("broken/checkpoint-5").exists()
    assert re.search(r"\d+ of 21 right", launch("broken"))
    assert same_weights("unbroken/checkpoint-6", "broken/checkpoint-6")
    assert not same_weights("unbroken/checkpoint-6", "broken/checkpoint-5")


@pytest.mark.slow
def test_trainer_on_three_ranks_skips_without_reading_and_evaluates_as_on_one():
    code = """
        import transformers
        reads = []
        def noted(sample):
            reads.append(int(sample["input_ids"][0]))
            return sample
        dataset = fl.readers.python([{"input_ids": [i], "label": i % 2} for i in range(49)])
        arguments = transformers.TrainingArguments(
            "out", per_device_train_batch_size=2, per_device_eval_batch_size=4, use_cpu=True,
            num_train_epochs=1, save_steps=7, train_sampling_strategy="sequential")
        train = dataset.map(noted)
        trainer = fl.compat.transformers.Trainer(Model(), arguments, train_dataset=train)
        results = [trainer.predict(dataset[:size]) for size in (21, 13, 1)]
        trainer.train()
        trainer.callback_handler.train_dataloader.close()
        reads.clear()
        trainer.train_dataset = fl.Loader(trainer.train_dataset, 2, num_threads=1)
        trainer.train(resume_from_checkpoint="out/checkpoint-7")
        if trainer.is_world_process_zero():
            said = [[r.predictions.tolist(), r.metrics["test_loss"]] for r in results]
            Path("results").write_text(json.dumps([said, reads[:3]]))
    """
    prelude = "import json, torch, feedline as fl\nfrom pathlib import Path\n"
    Path("script.py").write_text(prelude + MODEL + textwrap.dedent(code))
    torchrun(3, "script.py")
    results, first_reads = json.loads(Path("results").read_text())
    assert first_reads == [42, 45, 48]
    for size, (logits, loss) in zip((21, 13, 1), results, strict=True):
        expected = Model()(torch.arange(size)[:, None], labels=torch.arange(size) % 2)  # noqa: F821
        assert logits == expected["logits"].tolist()
        assert loss == pytest.approx(expected["loss"].item())


@pytest.mark.slow
def test_jax_resumes_to_the_same_weights_and_counts_21(photos, kill_once):
    def start(checkpoint):
        command = [sys.executable, EXAMPLES / "train_jax_hosts.py", photos, "--epochs=2"]
        command += [f"--checkpoint={checkpoint}", f"--coordinator={HOST}:{port()}", "--processes=2"]
        pipes = {"stdout": subprocess.PIPE, "text": True}
        return [subprocess.Popen([*command, f"--process={n}"], **pipes) for n in (0, 1)]

    def finish(processes):
        with ThreadPoolExecutor(2) as pool:
            printed = list(pool.map(lambda process: process.communicate(timeout=300)[0], processes))
        assert [process.returncode for process in processes] == [0, 0]
        return re.findall(r"epoch (\d): \d+ of 21 right", printed[0])

    assert finish(start("unbroken")) == ["0", "1"]
    kill_once()
    first, second = start("broken")
    assert second.wait(300) == -9
    first.kill()
    first.communicate(), second.communicate()
    assert finish(start("broken"))[-1:] == ["1"]
    unbroken, broken = (pickle.loads(Path(name).read_bytes()) for name in ("unbroken", "broken"))
    assert unbroken[0].any() and np.array_equal(unbroken[0], broken[0])


# Whatever Ray is told, some of its sockets listen on every interface.
ONLY_LOOPBACK = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]


@pytest.mark.slow
def test_ray_resumes_to_the_same_weights_and_counts_21(photos, kill_once, monkeypatch):
    def launch():
        example = [EXAMPLES / "train_ray.py", photos, "--size=16", "--epochs=2", "--save-every=1"]
        printed = output(*ONLY_LOOPBACK, sys.executable, *example)
        (folder,) = re.findall(r"\d+ of 21 right, in (\S+)", printed)
        return torch.load(Path(folder, "state.pt"))["network"]

    if run(*ONLY_LOOPBACK, "true").returncode != 0:
        pytest.skip("Ray runs only in a network namespace, which needs unshare and ip")
    # The folder's name is short, since Ray keeps sockets in it.
    with tempfile.TemporaryDirectory() as home:
        # Without this file Ray asks the clouds' metadata services, even with its statistics off.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        for name, value in {
            "HOME": home,
            "RAY_TMPDIR": home,
            "RAY_ADDRESS": "local",
            "RAY_USAGE_STATS_ENABLED": "0",
            # It then uses loopback, and does not look for a route to the internet.
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "RAY_OVERRIDE_RESOURCES": '{"CPU": 2, "TPU": 0}',
            # It asks Google's metadata service for any of these that it needs and lacks.
            **dict.fromkeys(
                ["TPU_NAME", "TPU_WORKER_ID", "TPU_TOPOLOGY", "TPU_ACCELERATOR_TYPE"], "0"
            ),
        }.items():
            monkeypatch.setenv(name, value)
        unbroken = launch()
        mark = kill_once()
        broken = launch()
    assert mark.exists() and all(torch.equal(unbroken[name], broken[name]) for name in unbroken)
