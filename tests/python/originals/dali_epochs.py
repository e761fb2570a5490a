"""What pipelines and their iterators hand out over several epochs, on DALI or on Feedline."""

import functools
import importlib
import itertools
import tempfile
from pathlib import Path

import numpy as np

from originals.on_dali import plain


def numbers_pipeline(package, root, batch_size, **sharding):
    dali = importlib.import_module(package)
    with dali.Pipeline(batch_size, 1, None, seed=3) as pipeline:
        files = [f"{root}/ten/{i}.jpg" for i in range(10)]
        pipeline.set_outputs(dali.fn.readers.file(files=files, name="reader", **sharding)[1])
    return pipeline


def epochs(package, root, batch_size, shards, policy, size=None, count=4, **sharding):
    """Each epoch's length and size, and the samples of each pipeline in each step."""
    plugin = importlib.import_module(f"{package}.plugin.pytorch")
    pipelines = [
        numbers_pipeline(package, root, batch_size, num_shards=shards, shard_id=shard, **sharding)
        for shard in range(shards)
    ]
    counting = {"reader_name": "reader"}
    if size is not None:
        counting = {"size": size, "last_batch_padded": sharding.get("pad_last_batch", False)}
    iterator = plugin.DALIGenericIterator(
        pipelines,
        ["number"],
        last_batch_policy=plugin.LastBatchPolicy[policy],
        auto_reset=True,
        **counting,
    )
    return [
        [
            int(iterator.size),
            [[own["number"].ravel().tolist() for own in step] for step in iterator],
        ]
        for _ in range(count)
    ]


def batches(pipeline, count):
    """A StopIteration is noted, and followed by a reset."""
    seen = []
    for _ in range(count):
        try:
            seen.append([[plain(own[row]) for row in range(len(own))] for own in pipeline.run()])
        except StopIteration:
            seen.append("end")
            pipeline.reset()
    return seen


def of_graph(count=7):
    def decorate(define):
        def case(package, root):
            dali = importlib.import_module(package)
            with dali.Pipeline(2, 1, None) as pipeline:
                pipeline.set_outputs(*define(dali.fn, root))
            return batches(pipeline, count)

        return case

    return decorate


@of_graph()
def source_of_samples(fn, root):
    def sample(info):
        if info.idx_in_epoch == 5:
            raise StopIteration
        return np.int32([info.idx_in_epoch, info.idx_in_batch, info.iteration, info.epoch_idx])

    return [fn.external_source(sample, batch=False) + 1]


@of_graph()
def sources_of_batches(fn, root):
    def batch(info):
        if info.iteration == 2:
            raise StopIteration
        return np.int32([[info.iteration], [info.epoch_idx]])

    return [
        fn.external_source(batch, batch_info=True),
        fn.external_source(lambda step: np.int32([step, 9])),
    ]


def cycling(cycle):
    lists = [[np.float32([1, 2]), np.float32([3])], [np.float32([4])]]
    return of_graph()(lambda fn, root: [fn.external_source(lists, cycle=cycle) * 2])


@of_graph(3)
def source_beside_a_reader(fn, root):
    contents, _ = fn.readers.file(files=[f"{root}/ten/{i}.jpg" for i in range(5)])
    factors = fn.external_source(lambda: np.int32([2, 3]))
    twice, half = fn.python_function(
        contents * factors, function=lambda x: (2 * x, x / 2), num_outputs=2
    )
    return [contents, fn.cast_like(twice, half) + half]


@of_graph(2)
def regions_that_differ(fn, root):
    start = fn.external_source(lambda: np.int32([[0], [1]]))
    keywords = {"file_root": f"{root}/arrays", "out_of_bounds_policy": "pad", "fill_value": 9}
    return [
        fn.readers.numpy(roi_start=start, roi_shape=[2], roi_axes=[1], **keywords),
        fn.readers.numpy(rel_roi_start=fn.cat(start, start) / 2, **keywords),
    ]


def fed_by_a_subclass(package, root):
    dali = importlib.import_module(package)

    class Fed(dali.Pipeline):
        numbers = itertools.count()

        def define_graph(self):
            self.images = dali.ops.ExternalSource()()
            return dali.fn.flip(self.images)

        def iter_setup(self):
            number = next(self.numbers)
            if number == 3:
                raise StopIteration
            self.feed_input(self.images, [np.uint8([[[number], [7]]])] * 2, layout="HWC")

    return batches(Fed(2, 1, None), 6)


def coco_files(package, root):
    """The files that are saved, and the batch that is read from them."""
    dali = importlib.import_module(package)
    options = {"file_root": f"{root}/ten", "polygon_masks": True, "image_ids": True}

    def batch(**more):
        with dali.Pipeline(3, 1, None) as pipeline:
            pipeline.set_outputs(*dali.fn.readers.coco(**options, **more))
        return batches(pipeline, 1)

    with tempfile.TemporaryDirectory() as folder:
        saving = {
            "save_preprocessed_annotations": True,
            "save_preprocessed_annotations_dir": folder,
        }
        first = batch(annotations_file=f"{root}/coco.json", ltrb=True, **saving)
        assert batch(preprocessed_annotations=folder) == first
        return [first, {path.name: path.read_bytes().hex() for path in Path(folder).iterdir()}]


CASES = {
    "source of samples": source_of_samples,
    "sources of batches": sources_of_batches,
    "cycle and raise": cycling("raise"),
    "cycle quietly": cycling(True),
    "source beside a reader": source_beside_a_reader,
    "regions that differ": regions_that_differ,
    "fed by a subclass": fed_by_a_subclass,
    "coco files": coco_files,
}
# The combinations that are left out are those in which DALI loses samples or gives empty batches.
for policy, pad, layouts in [
    ("FILL", False, [(3, 1), (4, 1), (2, 3), (3, 3), (7, 2), (11, 1)]),
    ("FILL", True, [(3, 1), (3, 3), (7, 4)]),
    ("DROP", False, [(3, 1), (2, 2), (2, 3), (5, 1)]),
    ("DROP", True, [(3, 1), (2, 3)]),
    ("PARTIAL", True, [(3, 1), (2, 3), (4, 3)]),
]:
    for (rows, shards), stick in itertools.product(layouts, [False, True]):
        CASES[f"{policy}, pad {pad}, batch {rows}, {shards} shards, stick {stick}"] = (
            functools.partial(
                epochs,
                batch_size=rows,
                shards=shards,
                policy=policy,
                pad_last_batch=pad,
                stick_to_shard=stick,
            )
        )
for policy, pad, (rows, shards) in itertools.product(
    ["FILL", "DROP", "PARTIAL"], [False, True], [(3, 1), (4, 2)]
):
    CASES[f"{policy}, pad {pad}, batch {rows}, {shards} shards, by size"] = functools.partial(
        epochs, batch_size=rows, shards=shards, policy=policy, size=10, pad_last_batch=pad
    )
