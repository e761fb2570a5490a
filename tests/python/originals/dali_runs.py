"""Runs the operators' cases and the programs, and stores what DALI makes of them.

DALI's plugins need torch and JAX, so DALI's folder is added to the tests' own environment.
"""

import json
import re
import subprocess
import sys
import types
from pathlib import Path

import numpy as np

from originals import ENVIRONMENTS, TESTS, dali_cases, dali_epochs
from originals.dali_operators import evaluate

PROGRAMS = sorted(path.stem for path in (TESTS / "dali_programs").glob("*.py"))
SHARDS = 2
TRAINING_EPOCHS = 25


def quantiles(columns):
    return np.quantile(
        np.float64(columns), np.linspace(0, 1, 101), axis=0, method="nearest"
    ).T.astype("f4")


def expression_result(package, expression, is_random=False):
    """Something that JSON can hold, which must be equal, and arrays, which must be close."""
    outputs = evaluate(package, expression, is_random)
    forms = [[layout, samples[0].dtype.name, samples[0].ndim] for layout, samples in outputs]
    if not is_random:
        return forms, [sample for _, samples in outputs for sample in samples]
    arrays = []
    for _, samples in outputs:
        if len({sample.shape for sample in samples}) == 1:
            arrays.append(quantiles([sample.ravel() for sample in samples]))
        else:
            arrays.append(
                quantiles([[*own.shape, own.mean() if own.size else 0] for own in samples])
            )
    return forms, arrays


def load_program(name, package):
    """The program, with nothing changed but the package that it imports."""
    path = TESTS / "dali_programs" / f"{name}.py"
    owner, _, last = package.rpartition(".")
    source = re.sub(r"^(from|import) nvidia\b", rf"\1 {owner}", path.read_text(), flags=re.M)
    assert last == "dali"
    module = sys.modules[name] = types.ModuleType(name)
    module.__file__ = str(path)
    exec(compile(source, path, "exec"), vars(module))
    return module


def epochs_of(program, root, shard, is_training, count):
    loader = program.make_loader(str(root), shard, SHARDS, is_training)
    for _ in range(count):
        steps = [step[0] if isinstance(step, list) else step for step in loader]
        yield [
            {name: np.array(np.from_dlpack(own)) for name, own in step.items()} for step in steps
        ]


def program_result(package, name, root):
    """In the same form. The arrays are a first batch, and then each field's spread in training."""
    program = load_program(name, package)
    record, arrays, statistics = [], [], []
    for shard in range(SHARDS):
        epochs = list(epochs_of(program, root, shard, False, 3))
        for epoch in epochs:
            record.append(
                [{key: [own.dtype.name, *own.shape] for key, own in step.items()} for step in epoch]
            )
            record.append([label for step in epoch for label in step["label"].ravel().tolist()])
        arrays += epochs[0][0].values() if shard == 0 else []
        for epoch in epochs_of(program, root, shard, True, TRAINING_EPOCHS):
            record.append([len(step["label"]) for step in epoch])
            for step in epoch:
                rows = [np.float64(own).reshape(len(own), -1) for own in step.values()]
                statistics += np.stack(
                    [f(own, 1) for own in rows for f in (np.mean, np.std)], 1
                ).tolist()
    return record, [*arrays, quantiles(statistics)]


def results_of(kind, package, root):
    if kind == "epochs":
        return {name: (case(package, root), []) for name, case in dali_epochs.CASES.items()}
    if kind == "programs":
        return {name: program_result(package, name, root) for name in PROGRAMS}
    texts = [*dali_cases.TOLERANCES.values(), dali_cases.RANDOM]
    return {
        line: expression_result(package, line, text is dali_cases.RANDOM)
        for text in texts
        for line in dali_cases.lines(text)
    }


def store(kind, root):
    """All arrays go into one, which compresses far better than many small ones."""
    index, contents = {}, b""
    for name, (record, arrays) in results_of(kind, "nvidia.dali", root).items():
        index[name] = [record, [[own.dtype.name, own.shape] for own in arrays]]
        contents += b"".join(own.tobytes() for own in arrays)
    parts = {"index": json.dumps(index).encode(), "contents": contents}
    np.savez_compressed(
        TESTS / f"stored/dali-{kind}.npz",
        **{key: np.frombuffer(own, "u1") for key, own in parts.items()},
    )


def dalis_results(kind, root):
    if ENVIRONMENTS:
        run_with_dali(f"from originals.dali_runs import store; store({kind!r}, {str(root)!r})")
    stored = np.load(TESTS / f"stored/dali-{kind}.npz")
    contents, results = memoryview(stored["contents"]), {}
    for name, (record, forms) in json.loads(stored["index"].tobytes()).items():
        results[name] = record, []
        for dtype, shape in forms:
            array = np.frombuffer(contents, dtype, int(np.prod(shape))).reshape(shape)
            results[name][1].append(array)
            contents = contents[array.nbytes :]
    return results


def run_with_dali(script):
    from peers import PEERS, install

    python = install(PEERS["dali"], Path(ENVIRONMENTS))
    assert python, "DALI would not install"
    (packages,) = python.parents[1].glob("lib/*/site-packages")
    prelude = f"import sys; sys.path += [{str(TESTS)!r}, {str(packages)!r}]\n"
    subprocess.run(
        [sys.executable, "-W", "ignore", "-c", prelude + script], check=True, timeout=600
    )


def distance(ours, theirs, slack):
    """The largest gap in probability between two distributions, if values may move by `slack`."""
    gaps = [
        np.searchsorted(a, b - slack, "right") - np.searchsorted(b, b, "right")
        for pair in zip(np.float64(ours), np.float64(theirs), strict=True)
        for a, b in (pair, pair[::-1])
    ]
    return np.max(gaps) / 100
