"""Runs of Lightning that are resumed give the batches of an unbroken one."""

import itertools
import logging

import lightning
import pytest
import torch
from lightning.pytorch.callbacks import ModelCheckpoint

import feedline as fl
from support import counting, valid_rows

pytestmark = pytest.mark.filterwarnings("ignore")

EPOCHS = 4
STEPS = 5


def make_loader(shuffle=True):
    return fl.Loader(counting(18), 4, shuffle=shuffle, output="torch", num_threads=1)


class Recorder(lightning.LightningModule):
    def __init__(self, estimates=False, shuffle=True):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.zeros(1))
        self.estimates = estimates
        self.shuffle = shuffle
        self.seen = []

    def train_dataloader(self):
        return make_loader(self.shuffle)

    def val_dataloader(self):
        return make_loader(shuffle=False)

    def training_step(self, batch):
        self.seen.append(batch["value"].tolist())
        return self.weight.sum()

    def validation_step(self, batch):
        pass

    def configure_optimizers(self):
        if self.estimates:
            assert self.trainer.estimated_stepping_batches > 0
        return torch.optim.SGD(self.parameters())


@pytest.fixture
def fit(tmp_path, caplog):
    caplog.set_level(logging.ERROR, "lightning.pytorch")

    def run(model, checkpoint=None, saving=None, **options):
        trainer = lightning.Trainer(
            logger=False,
            accelerator="cpu",
            enable_progress_bar=False,
            enable_model_summary=False,
            callbacks=ModelCheckpoint(tmp_path, "{step}", save_top_k=-1, **saving or {}),
            **{"max_epochs": EPOCHS, "limit_val_batches": 0, **options},
        )
        trainer.fit(model, ckpt_path=checkpoint and tmp_path / checkpoint)
        return model.seen

    return run


def plain_loop(steps=STEPS):
    loader = make_loader()
    epochs = [[valid_rows([batch]) for batch in loader] for _ in range(EPOCHS)]
    return list(itertools.chain.from_iterable(epoch[:steps] for epoch in epochs))


@pytest.mark.parametrize("estimates", [False, True], ids=["", "estimated_stepping_batches"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"reload_dataloaders_every_n_epochs": 1},
        {"limit_train_batches": 1},
        {"limit_train_batches": 3},
        {"limit_val_batches": 1},
    ],
    ids=str,
)
class TestResumed:
    def test_at_the_end_of_an_epoch(self, fit, options, estimates):
        steps = options.get("limit_train_batches", STEPS)
        assert fit(Recorder(estimates), **options) == plain_loop(steps)
        resumed = fit(Recorder(estimates), f"step={2 * steps}.ckpt", **options)
        assert resumed == plain_loop(steps)[2 * steps :]

    def test_after_any_step(self, fit, options, estimates):
        steps = options.get("limit_train_batches", STEPS)
        saving = {"every_n_train_steps": 1}
        assert fit(Recorder(estimates), saving=saving, **options) == plain_loop(steps)
        for stop in {1, steps, steps + 2, 2 * steps - 1}:
            resumed = fit(Recorder(estimates), f"step={stop}.ckpt", **options)
            assert resumed == plain_loop(steps)[stop:]


@pytest.mark.parametrize("estimates", [False, True])
def test_resumed_under_max_steps(fit, estimates):
    """Not from `on_train_epoch_end`, after which Lightning adds a one-step epoch to any loader."""
    options = {"max_epochs": None, "max_steps": EPOCHS * STEPS}
    assert fit(Recorder(estimates), saving={"every_n_train_steps": 1}, **options) == plain_loop()
    for stop in (5, 7):
        assert fit(Recorder(estimates), f"step={stop}.ckpt", **options) == plain_loop()[stop:]


@pytest.mark.parametrize("stop", [7, 10])
def test_resumed_after_validating_within_an_epoch(fit, stop):
    options = {"limit_val_batches": 1, "val_check_interval": 1}
    saving = {"save_on_train_epoch_end": False}
    assert fit(Recorder(), saving=saving, **options) == plain_loop()
    assert fit(Recorder(estimates=True), f"step={stop}.ckpt", **options) == plain_loop()[stop:]


def test_overfitting_an_unshuffled_loader(fit):
    seen = fit(Recorder(shuffle=False), overfit_batches=2)
    assert seen == [[0, 1, 2, 3], [4, 5, 6, 7]] * EPOCHS
