"""Hugging Face's Trainer, for Feedline's datasets and loaders."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import Any

import torch
import transformers

from feedline._batch import Batch
from feedline._collation import valid_rows
from feedline._dataset import Dataset
from feedline._errors import OptionError
from feedline._loader import Loader
from feedline._samplers import bucketed
from feedline.compat.accelerate import PreparedLoader

__all__ = ["Trainer"]


class Trainer(transformers.Trainer):  # type: ignore[misc]
    """transformers' Trainer, whose datasets may also be `fl.Dataset`s or `fl.Loader`s.

    Each rank reads its share, a resumed run skips what it has had without reading it, and an
    evaluation counts each sample once. A loader keeps its own batch size, order and collation.
    """

    def get_train_dataloader(self) -> Any:
        data = self.train_dataset
        if isinstance(data, Dataset):
            return self._loader_of(data, **self._training_order(data))
        return self._loader_of(data) if isinstance(data, Loader) else super().get_train_dataloader()

    def get_eval_dataloader(self, eval_dataset: Any = None) -> Any:
        data = self.eval_dataset if eval_dataset is None else eval_dataset
        data = self.eval_dataset[data] if isinstance(data, str) else data
        if isinstance(data, Dataset | Loader):
            return self._loader_of(data, batch_size=self.args.eval_batch_size)
        return super().get_eval_dataloader(eval_dataset)

    def get_test_dataloader(self, test_dataset: Any) -> Any:
        if isinstance(test_dataset, Dataset | Loader):
            return self._loader_of(test_dataset, batch_size=self.args.eval_batch_size)
        return super().get_test_dataloader(test_dataset)

    def get_resumed_dataloader(self, dataloader: Any, num_batches: int) -> Any:
        if not isinstance(dataloader, _ModelInputs):
            return super().get_resumed_dataloader(dataloader, num_batches)
        dataloader.steps_to_skip = num_batches
        return dataloader

    def evaluation_loop(self, dataloader: Any, *args: Any, **kwargs: Any) -> Any:
        if isinstance(dataloader, _ModelInputs):
            self.gather_function = functools.partial(dataloader.gather, self.args.eval_batch_size)
        return super().evaluation_loop(dataloader, *args, **kwargs)

    def _prepare_input(self, data: Any) -> Any:
        moved = super()._prepare_input(data)
        if isinstance(data, Batch):
            moved.index, moved.valid = data.index, data.valid
        return moved

    def _training_order(self, dataset: Dataset) -> dict[str, Any]:
        args, size = self.args, self._train_batch_size
        last_batch = {"last_batch": "drop" if args.dataloader_drop_last else "partial"}
        strategy = args.train_sampling_strategy
        if strategy in ("random", "sequential"):
            return {"batch_size": size, "shuffle": strategy == "random", **last_batch}
        if strategy != "group_by_length":
            raise OptionError(
                f"train_sampling_strategy={strategy!r} is not for Feedline's datasets: give the "
                "Trainer an fl.Loader with a batch_sampler"
            )
        if args.length_column_name in dataset.schema:
            lengths = dataset.column(args.length_column_name)
        else:
            tokens = dataset.select(getattr(self.model, "main_input_name", "input_ids"))
            batches = Loader(tokens, 1000, distributed=False)
            lengths = [len(row) for batch in batches for rows in batch.values() for row in rows]
        return {"batch_sampler": bucketed(lengths, size), **last_batch}

    def _loader_of(self, data: Dataset | Loader, **options: Any) -> _ModelInputs:
        wanted = None
        if self.args.remove_unused_columns:
            self._set_signature_columns_if_needed()
            wanted = set(self._signature_columns)
        if isinstance(data, Loader):
            if data._arguments["as_tuple"] is not None:
                raise OptionError("a Trainer passes fields by name: leave out as_tuple")
            return _ModelInputs(self.accelerator, wanted, **data._arguments)

        if wanted is not None:
            fields = [name for name in data.schema if name in wanted]
            if not fields:
                raise OptionError(
                    f"the model takes none of the fields {', '.join(data.schema)}: rename them, "
                    "or set remove_unused_columns=False"
                )
            data = data.select(*fields)
        if self.data_collator is not transformers.default_data_collator:
            options["collate"] = functools.partial(_collate, self.data_collator)
        options["seed"] = self.args.seed if self.args.data_seed is None else self.args.data_seed
        options["num_threads"] = self.args.dataloader_num_workers or None
        return _ModelInputs(self.accelerator, wanted, data, **options)


def _collate(collator: Any, samples: list[dict[str, Any]]) -> Any:
    """Collators expect what `datasets` gives them: Python's numbers, and tokens in lists."""

    def usual(value: Any) -> Any:
        if not isinstance(value, torch.Tensor):
            return value
        is_listed = value.ndim == 0 or (value.ndim == 1 and _holds_numbering(value))
        return value.tolist() if is_listed else value

    return collator([{name: usual(value) for name, value in one.items()} for one in samples])


def _holds_numbering(tensor: Any) -> bool:
    """Integers other than bytes, which are pixels or files."""
    is_integer = not (tensor.is_floating_point() or tensor.is_complex())
    return is_integer and tensor.dtype not in (torch.uint8, torch.bool)


class _ModelInputs(PreparedLoader):
    """Its batches are a model's arguments, and have no row that is not valid unless all are."""

    def __init__(
        self, accelerator: Any, wanted: set[str] | None, dataset: Any, **options: Any
    ) -> None:
        super().__init__(accelerator, dataset, **options)
        self._wanted = wanted
        self.steps_to_skip = 0

    def set_epoch(self, epoch: int, step: int | None = None) -> None:
        super().set_epoch(epoch, self.steps_to_skip if step is None else step)
        self.steps_to_skip = 0

    def _finish(self, batch: Batch) -> Any:
        batch = valid_rows(batch)
        result = super()._finish(batch)
        if not isinstance(result, Mapping):
            return result
        inputs = Batch(result if self._finisher else self._as_arguments(result))
        inputs.index, inputs.valid = batch.index, batch.valid
        return inputs

    def _as_arguments(self, batch: Mapping[str, Any]) -> dict[str, Any]:
        """What the default collator would make of the samples."""
        arguments = {}
        for name, value in batch.items():
            if self._wanted is not None and name not in self._wanted:
                continue
            if isinstance(value, list) and isinstance(value[0], torch.Tensor):
                raise OptionError(
                    f"field {name!r} varies in shape: give the Trainer a data_collator, or an "
                    "fl.Loader with pad="
                )
            is_label = name in ("label", "label_ids")
            if isinstance(value, torch.Tensor):
                is_byte_label = is_label and value.dtype == torch.uint8
                if _holds_numbering(value) or is_byte_label:
                    value = value.long()
                elif value.dtype == torch.float64 and (is_label or value.ndim == 1):
                    value = value.float()
            arguments["labels" if is_label else name] = value
        return arguments

    def gather(self, eval_batch_size: int, data: Any) -> Any:
        # The Trainer repeats each batch's loss for a full batch of its own size.
        if isinstance(data, torch.Tensor) and data.shape == (eval_batch_size,):
            rows = len(self._valid)
            data = data if rows == eval_batch_size else data[:1].repeat(rows)
        return self._gather(data)
