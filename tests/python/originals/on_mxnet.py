"""A case is an iterator's name, its parameters, a number of epochs, and perhaps of their steps.

A name alone asks for the parameters' defaults.
"""

import functools
import itertools
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor

from mxnet_client import DataIter, Library, original_library


def plain(array):
    if isinstance(array, tuple):
        return {"shape": array[0], "csr": [plain(part) for part in array[1:]]}
    values = [int(x) if x % 1 == 0 else float(f"{x:.7g}") for x in array.ravel().tolist()]
    return {"shape": list(array.shape), "dtype": array.dtype.name, "values": values}


def observe(library, name, parameters, epochs, steps=None, free=True):
    results, iterator = [], None
    try:
        iterator = DataIter(library, name, parameters)
        for _ in range(epochs):
            batches = itertools.islice(iterator, steps)
            results.append([[plain(data), plain(label), *rest] for data, label, *rest in batches])
            if steps:
                time.sleep(0.2)  # Lets the prefetching reach the end.
            iterator.before_first()
    except RuntimeError:
        return "error"
    finally:
        if iterator and free:
            iterator.free()
    return results


@functools.cache
def library():
    return Library(original_library())


def in_child(case):
    return observe(library(), *case, free=False)


def on_original(case):
    creators = library().creators()
    if isinstance(case, str):
        return {name: kind.partition("default=")[2] for name, kind in creators[case][1].items()}
    # MXNet crashes on freeing some of these iterators, so each ends with a process of its own.
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as child:
        return child.submit(in_child, case).result()
