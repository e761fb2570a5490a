"""Calls of users' Python code from a pipeline."""

from __future__ import annotations

import contextlib
import functools
import itertools
import random
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Literal

from feedline import _native
from feedline._arguments import check_choice
from feedline._draws import globals_preserved, has_drawn_since_seeding, seed_globals
from feedline._feature import Feature, native_schema
from feedline._fields import json_kept, sample_values
from feedline._locks import lock_of
from feedline._probes import inference_workers, inferring, probed
from feedline._values import for_native

if TYPE_CHECKING:
    from feedline._workers import Workers

Parallel = Literal["threads", "processes"] | None
# From the index, the input's values and the key of the draws, to the result's values.
Make = Callable[[int, dict[str, Any], int], Any]
# What inference has learnt, in plain values. Pickles hold it.
Inferred = dict[str, Any]

_serials = itertools.count()
_generators = lock_of(random)
_helpers = lock_of(_serials)


class Function:
    """A source's `__getitem__` or a mapped function, as native code calls it.

    Native code holds it weakly, and the dataset's recipe keeps it alive.
    """

    def __init__(self, make: Make, code: Any, parallel: Parallel, uses_key: bool = False) -> None:
        """`make` calls the user's `code`."""
        if parallel is not None:
            check_choice("parallel", parallel, ["threads", "processes"])
        self.in_processes = parallel == "processes"
        self._make = make
        self._lock = None if parallel == "threads" else lock_of(code)
        self._serial = next(_serials)
        self._is_random = uses_key
        self._has_random_input = False
        self._json_fields: frozenset[str] = frozenset()
        self._is_watched = False
        # During a pass that no loader makes.
        self._workers: Workers | None = None
        # Of a source: what tells it from others of its size.
        self.fingerprint: Callable[[], str | None] = lambda: None
        self.native = _native.Function(
            for_native(self),
            for_native(self.is_random),
            "a Python function" + (" in worker processes" if self.in_processes else ""),
            _name_of(code),
        )

    def is_random(self) -> bool:
        return self._is_random

    def bind(
        self,
        make_dataset: Callable[[dict[str, Any]], tuple[_native.Dataset, Any]],
        declared: Mapping[str, Feature] | None,
        inferred: Inferred | None,
        base: _native.Dataset | None = None,
    ) -> tuple[_native.Dataset, Inferred]:
        """Makes the dataset that calls it, and infers its schema unless that was done before."""
        options = {"declared": native_schema(declared), "inferred": None, "field": "", "to": ""}
        self._has_random_input = base is not None and base.is_random()
        self._note_json(options["declared"])
        if inferred is None:
            self._is_watched = True
            with inferring():
                dataset, fields = make_dataset(options)
            self._is_watched = False
        else:
            self._is_random |= inferred["is_random"]
            dataset, fields = make_dataset(options | {"inferred": inferred["fields"]})
        self._note_json(dataset.schema())
        return dataset, {"fields": fields, "is_random": self._is_random}

    def _note_json(self, schema: Any) -> None:
        self._json_fields = frozenset(name for name, form in schema.items() if form[0] == "json")

    def __call__(self, index: int, sample: _native.Sample, key: int) -> _native.Sample:
        started = inference_workers()
        if started is None:
            return self._run(index, sample, key, self._workers)
        if found := probed.get((self._serial, index)):
            old_key, result = found
            if old_key == key or not (self._is_random or self._has_random_input):
                if self._json_fields <= set(result.json_fields()):
                    return result
                return _native.Sample(sample_values(result.values(), self._json_fields))
        # In a worker, so that what the code opens on first use stays closed in this process.
        if self.in_processes and not _is_daemon():
            if self not in started:
                started[self] = self.new_workers(is_refilled=False)
            started[self].fill(1)
        result = self._run(index, sample, key, started.get(self))
        probed.add((self._serial, index), key, result)
        return result

    def _run(
        self, index: int, sample: _native.Sample, key: int, workers: Workers | None
    ) -> _native.Sample:
        # The copy is made under the lock, since the code may reuse its buffers.
        if not self.in_processes:
            with self._lock.lock if self._lock else contextlib.nullcontext():
                return _native.Sample(self._values(index, sample, key))
        if workers and workers.are_own():
            result, has_drawn = workers.pool.call(index, sample, key)
        else:
            assert self._lock
            with _generators.lock, self._lock.lock, globals_preserved():
                values, has_drawn = self.serve(index, sample, key)
                result = _native.Sample(values)
        self._is_random |= bool(has_drawn)
        return result

    def serve(self, index: int, sample: _native.Sample, key: int) -> tuple[dict[str, Any], int]:
        """What a worker does. During inference it also tells whether the code has drawn."""
        had_torch = "torch" in sys.modules
        seed_globals(key)
        values = self._values(index, sample, key)
        if not had_torch and "torch" in sys.modules:
            # The code has imported torch just now, whose generator was therefore not seeded.
            return self.serve(index, sample, key)
        return values, self._is_watched and not self._is_random and has_drawn_since_seeding(key)

    def _values(self, index: int, sample: _native.Sample, key: int) -> dict[str, Any]:
        given = sample.values()
        json_inputs = {name: given[name] for name in sample.json_fields()}
        result = self._make(index, given, key)
        kept = json_kept(json_inputs, result) if json_inputs else ()
        return sample_values(result, self._json_fields.union(kept))

    def new_workers(self, is_refilled: bool) -> Workers:
        # Most programs never need multiprocessing, which is slow to import.
        from feedline._workers import Workers

        return Workers(self.serve, is_refilled=is_refilled)


@contextlib.contextmanager
def in_workers(functions: Iterable[Function], count: int) -> Iterator[None]:
    """Has the functions that ask for processes run in such, while no loader reads them."""
    wanted = [function for function in functions if function.in_processes]
    if not wanted or _is_daemon():
        yield
        return
    with _helpers.lock, contextlib.ExitStack() as stack:
        for function in wanted:
            workers = stack.enter_context(contextlib.closing(function.new_workers(False)))
            workers.fill(count)
            stack.callback(setattr, function, "_workers", None)
            function._workers = workers
        yield


def _is_daemon() -> bool:
    """Such a process, as a DataLoader's worker is, may have no children."""
    module = sys.modules.get("multiprocessing")
    return module is not None and bool(module.current_process().daemon)


def _name_of(code: Any) -> str:
    while isinstance(code, functools.partial):
        code = code.func
    return str(getattr(code, "__qualname__", type(code).__qualname__))
