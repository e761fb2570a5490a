"""The frame of fl.compat.dali: pipelines, sources, iterators and checkpoints."""

import ctypes
import gc
import itertools
import json
import threading
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import feedline as fl
from feedline.compat.dali import Pipeline, fn, ops, pipeline_def, types
from feedline.compat.dali.auto_aug import rand_augment
from feedline.compat.dali.plugin.pytorch import DALIGenericIterator, LastBatchPolicy, feed_ndarray
from originals import dali_epochs
from originals.dali_operators import encoded, photo
from originals.dali_runs import dalis_results
from support import error, run_python, write
from test_dali import TEN, clips, folder, in_folder  # noqa: F401

PACKAGE = "feedline.compat.dali"
STORED = Path(__file__).parent / "stored"


def pipeline_of(*outputs, batch_size=2, **settings):
    pipeline = Pipeline(batch_size, **settings)
    pipeline.set_outputs(*outputs)
    return pipeline


def first_batch(*outputs, **settings):
    return [own.as_array().tolist() for own in pipeline_of(*outputs, **settings).run()]


def numbers(**keywords):
    return fn.readers.file(files=TEN, name="reader", **keywords)[1][0]


@pytest.fixture(scope="module")
def original(folder):  # noqa: F811
    return dalis_results("epochs", folder)


@pytest.mark.parametrize("name", dali_epochs.CASES)
def test_hands_out_what_dali_hands_out(name, original):
    assert dali_epochs.CASES[name](PACKAGE, Path.cwd()) == original[name][0]


@given(st.integers(1, 12), st.integers(1, 4), st.booleans(), st.booleans(), st.booleans())
def test_partial_gives_every_sample_once_and_no_empty_batch(rows, shards, pad, stick, shuffles):
    sharding = {"pad_last_batch": pad, "stick_to_shard": stick, "random_shuffle": shuffles}
    for _, steps in dali_epochs.epochs(PACKAGE, ".", rows, shards, "PARTIAL", **sharding):
        batches = [batch for step in steps for batch in step]
        assert all(batches) and sorted(itertools.chain(*batches)) == list(range(10))


def test_drop_never_gives_filler_rows():
    for _, steps in dali_epochs.epochs(PACKAGE, ".", 3, 3, "DROP", pad_last_batch=True):
        assert [[len(set(batch)) for batch in step] for step in steps] == [[3, 3, 3]]


def test_readers_stay_in_step_under_partial():
    second = fn.readers.file(files=TEN, random_shuffle=True, seed=4)[1][0]
    pipeline = pipeline_of(numbers(random_shuffle=True, seed=4), second, batch_size=4)
    iterator = DALIGenericIterator(
        pipeline, ["a", "b"], reader_name="reader", last_batch_policy=LastBatchPolicy.PARTIAL
    )
    assert all(torch.equal(step["a"], step["b"]) for _ in range(3) for (step,) in iterator)


def test_an_epoch_that_was_left_goes_on():
    iterator = DALIGenericIterator(pipeline_of(numbers()), ["n"], reader_name="reader")
    assert (len(iterator), iterator.next()[0]["n"].tolist()) == (5, [0, 1])
    with pytest.warns(UserWarning, match="has not ended"):
        assert len(list(iterator)) == 4
    assert len(list(iterator)) == 5


def test_an_iterator_without_a_size_never_ends():
    iterator = DALIGenericIterator(pipeline_of(numbers()), ["n"])
    assert [step[0]["n"][0] for step in itertools.islice(iter(iterator), 7)] == [
        0,
        2,
        4,
        6,
        8,
        0,
        2,
    ]


def test_jax_shards_a_batch_over_its_devices():
    assert (
        run_python(
            """
        os.environ["XLA_FLAGS"] = "--xla_force_host_platform_device_count=2"
        import jax
        from feedline.compat.dali import fn
        from feedline.compat.dali.plugin.jax import data_iterator

        def graph(num_shards, shard_id):
            shard = {"num_shards": num_shards, "shard_id": shard_id}
            return fn.readers.file(files=sys.argv[1:], name="r", **shard)[1][0]

        mesh = jax.sharding.Mesh(np.array(jax.devices()), ("batch",))
        sharding = jax.sharding.NamedSharding(mesh, jax.sharding.PartitionSpec("batch"))
        for placing in [{"sharding": sharding}, {"devices": jax.devices()}]:
            make = data_iterator(graph, output_map=["n"], reader_name="r", **placing)
            batch = next(make(batch_size=4))
            print(batch["n"].tolist(), len(batch["n"].devices()))
        """,
            *TEN,
        )
        == "[0, 1, 5, 6] 2\n[[0, 1], [5, 6]] 2"
    )


@pytest.fixture
def photos(tmp_path):
    return write(
        tmp_path, {f"a/{i}.jpg": encoded(photo(40, 50 + i, i), "JPEG").tobytes() for i in range(7)}
    )


@pipeline_def(batch_size=3)
def training(root):
    files, labels = fn.readers.file(file_root=root, random_shuffle=True, name="reader")
    images = fn.resize(fn.decoders.image_random_crop(files), size=16)
    return fn.crop_mirror_normalize(images, mirror=fn.random.coin_flip(), std=255.0), labels


def test_the_usual_chain_is_fused(photos):
    lines = training(photos).explain().splitlines()
    fused = [line.split(": ")[1].split("(")[0] for line in lines if "fused 1" in line]
    assert fused == ["decoders.image_random_crop", "resize", "crop_mirror_normalize"]
    assert "Python" not in "".join(lines)


def test_batches_depend_on_the_seed_and_not_on_the_threads(photos):
    def batches(**settings):
        pipeline = training(photos, **settings)
        return [pipeline.run()[0].as_array().tobytes() for _ in range(4)]

    assert batches(seed=1, num_threads=1) == batches(seed=1, num_threads=5) != batches(seed=2)
    assert batches() != batches()


def test_operators_draw_alike_only_with_one_seed():
    unseeded, seeded = ops.random.Uniform(), ops.random.Uniform(seed=5)
    a, b, c, d = first_batch(unseeded(), unseeded(), seeded(), seeded())
    assert a != b and c == d


def test_a_draw_is_the_same_in_every_stage():
    draw = fn.random.uniform()
    early, late = first_batch(draw, fn.pad(fn.stack(draw * 0)) + draw)
    assert early == np.ravel(late).tolist()


def test_tensors(photos):
    images, labels = training(photos, output_dtype=[types.FLOAT, None], output_ndim=[3, 1]).run()
    first = images[0]
    assert (first.shape(), first.layout(), first.dtype) == ([3, 16, 16], "CHW", types.FLOAT)
    assert (images.as_tensor().layout(), labels.shape()) == ("NCHW", [(1,)] * 3)
    assert Path(first.source_info()).parent == photos / "a"
    copy = np.empty((3, 3, 16, 16), np.float32)
    images.copy_to_external(ctypes.c_void_p(copy.ctypes.data))
    assert np.array_equal(copy, images.as_array()) and np.array_equal(copy[0], first)
    assert np.array_equal(feed_ndarray(images.as_tensor(), torch.empty(copy.shape)), copy)
    with pytest.raises(fl.DataError, match="output 1 is declared as FLOAT, and has INT32"):
        training(photos, output_dtype=types.FLOAT).run()


def test_fed_batches_are_copied_and_may_be_repeated():
    pipeline = pipeline_of(fn.external_source(name="x", repeat_last=True) * 2)
    batch = np.int32([1, 2])
    pipeline.feed_input("x", batch)
    batch += 5
    outputs = [pipeline.run(x=batch), pipeline.run(), pipeline.run()]
    assert [own.as_array().tolist() for (own,) in outputs] == [[2, 4], [12, 14], [12, 14]]


def test_lazy_init_opens_at_the_first_run(tmp_path):
    pipeline = pipeline_of(fn.readers.file(file_root=tmp_path / "late", lazy_init=True)[0])
    pipeline.build()
    write(tmp_path, {"late/a/x.jpg": b"x"})
    assert pipeline.run()[0].at(0).tobytes() == b"x"


def test_clips_may_differ_in_size(clips):  # noqa: F811
    sides = fn.random.uniform(values=[16, 24])
    keywords = {
        "filenames": "videos/cats/a.mp4",
        "sequence_length": 2,
        "interp_type": types.INTERP_LANCZOS3,
    }
    pipeline = pipeline_of(
        sides, fn.readers.video_resize(resize_shorter=sides, **keywords), batch_size=5, seed=1
    )
    drawn, frames = pipeline.run()
    assert set(drawn.as_array()) == {16, 24} and frames.layout() == "FHWC"
    for row, side in enumerate(drawn.as_array()):
        (fixed,) = pipeline_of(
            fn.readers.video_resize(resize_shorter=side, **keywords), batch_size=5
        ).run()
        assert error(frames.at(row), fixed.at(row))[:, 3:-3, 3:-3].max() <= 2


def test_dropping_a_pipeline_ends_its_threads(photos):
    def workers():
        return len(list(Path("/proc/self/task").iterdir())) - threading.active_count()

    gc.collect()
    gc.disable()
    try:
        before = workers()
        pipeline = training(photos, num_threads=3)
        pipeline.run()
        assert workers() >= before + 3
        del pipeline
        assert workers() <= before + 1
    finally:
        gc.enable()


@pipeline_def(batch_size=3)
def drawing():
    steps = fn.external_source(lambda info: np.int32([info.iteration] * 3), batch_info=True)
    image = types.Constant(np.arange(12, dtype=np.uint8).reshape(2, 2, 3) * 20, layout="HWC")
    draws = [fn.random.uniform(), fn.random.normal(), fn.random.coin_flip() * 1.0]
    return (
        numbers(random_shuffle=True),
        steps,
        fn.stack(*draws),
        rand_augment.rand_augment(image, 1, 20)[0, 0],
    )


def steps_of(iterator, epochs):
    return [[own.tolist() for own in step.values()] for _ in range(epochs) for (step,) in iterator]


def drawing_iterator(policy=LastBatchPolicy.FILL, **settings):
    return DALIGenericIterator(
        drawing(**settings),
        list("abcd"),
        reader_name="reader",
        last_batch_policy=policy,
        auto_reset=True,
    )


@pytest.mark.parametrize("policy", LastBatchPolicy)
@pytest.mark.parametrize("taken", [0, 2, 3])
def test_a_checkpoint_resumes_exactly(policy, taken):
    iterator = drawing_iterator(policy, enable_checkpointing=True)
    steps_of(iterator, 1)
    for _ in range(taken):
        next(iterator)
    restored = drawing_iterator(policy, checkpoint=iterator.checkpoints()[0])
    rest = list(iter(iterator.next, None))
    assert steps_of(restored, 3) == steps_of(rest, 1) + steps_of(iterator, 2)


def test_a_checkpoint_after_an_epoch_starts_the_next():
    iterator = DALIGenericIterator(pipeline_of(numbers()), ["n"], reader_name="reader")
    first = steps_of(iterator, 1)
    restored = pipeline_of(numbers(), checkpoint=iterator.checkpoints()[0])
    assert steps_of(DALIGenericIterator(restored, ["n"], reader_name="reader"), 1) == first


def test_a_stored_checkpoint_resumes():
    stored = json.loads((STORED / "dali-checkpoint-1.json").read_text())
    steps = steps_of(drawing_iterator(checkpoint=json.dumps(stored["checkpoint"])), 2)
    for ours, then in zip(steps, stored["steps"], strict=True):
        assert ours[:2] == then[:2]
        np.testing.assert_allclose(ours[2], then[2], 1e-5)
        np.testing.assert_allclose(ours[3], then[3], 0, 1)


def test_a_checkpoint_must_fit(tmp_path):
    checkpoint = pipeline_of(numbers()).checkpoint(tmp_path / "saved")
    assert (tmp_path / "saved").read_bytes() == checkpoint
    for output, settings, message in [
        (numbers(num_shards=2), {}, "its num_shards was 1, and is now 2"),
        (fn.readers.file(files=TEN[::-1])[1], {}, "its fingerprint was"),
        (numbers(), {"batch_size": 3}, "for batches of 2, not 3"),
        (numbers(), {"checkpoint": b"\n\x03abc"}, "DALI's own cannot be read"),
        (numbers(), {"checkpoint": '{"version": 9}'}, "version 9, from a later release"),
    ]:
        with pytest.raises(fl.OptionError, match=message):
            pipeline_of(output, **{"checkpoint": checkpoint} | settings).build()


IMAGE = types.Constant(np.zeros((4, 5, 3), np.uint8), layout="HWC")


@pytest.mark.parametrize(
    ("define", "message"),
    [
        (lambda: fn.resise, "did you mean 'resize'"),
        (lambda: ops.decoders.Video, "operator 'Video'"),
        (lambda: fn.resize(IMAGE, resize_shorta=3), "resize: .*did you mean 'resize_shorter'"),
        (lambda: fn.resize(IMAGE, size=2, save_attrs=None), "save_attrs"),
        (lambda: fn.resize(IMAGE, size="big"), "argument 'size'"),
        (lambda: fn.resize(IMAGE, size=2, max_size=IMAGE), "'max_size': it must be a constant"),
        (lambda: fn.decoders.image(IMAGE, hw_decoder_load="high"), "argument 'hw_decoder_load'"),
        (lambda: fn.flip(IMAGE, horizontal=0.5), "expected an integer, got 0.5"),
        (lambda: fn.flip(IMAGE, IMAGE), "at most 1 inputs, not 2"),
        (lambda: fn.flip(IMAGE, device="mixed"), "device 'mixed'"),
        (lambda: fn.cast(IMAGE), "'dtype': it must be given"),
        (lambda: fn.readers.file(files=TEN, read_ahead="yes"), "read_ahead must be an integer"),
        (lambda: fn.external_source([], cicle=True), "did you mean 'cycle'"),
        (lambda: Pipeline(1, exec_asink=True), "did you mean 'exec_async'"),
        (lambda: Pipeline(1, prefetch_queue_depth="2"), "prefetch_queue_depth must be an integer"),
        (lambda: bool(IMAGE), "enable_conditionals=True"),
    ],
)
def test_a_mistake_is_named_when_the_graph_is_defined(define, message):
    with pytest.raises((fl.OptionError, AttributeError), match=message):
        define()


@pytest.mark.parametrize(
    ("define", "message"),
    [
        (lambda: fn.resize(IMAGE), "resize: give one of size"),
        (lambda: fn.flip(IMAGE, horizontal=fn.random.uniform()), "horizontal must not be float32"),
        (
            lambda: fn.crop(IMAGE, crop=(9, 2)),
            r"crop: a window of \(9, 2, 3\) .* outside the shape \(4, 5, 3\)",
        ),
        (lambda: fn.crop(IMAGE, crop=3), "a height and a width"),
        (
            lambda: fn.crop_mirror_normalize(fn.stack(IMAGE, axis_name="F")),
            "'CHW' is no order of .*'FHWC'",
        ),
        (lambda: fn.normalize(IMAGE, batch=True), "batch=True is not supported"),
        (lambda: (IMAGE > 0) + (IMAGE > 0), "two bools"),
        (lambda: IMAGE // 0, "divided by zero"),
        (lambda: IMAGE[4], "no index 4 among the 4 of axis 0"),
        (lambda: fn.resize(IMAGE, size=1e7), "max_pixels|max_sample_bytes"),
        (
            lambda: fn.decoders.image(fn.readers.file(files=TEN[3:])[0]),
            r"ten/3\.jpg: decoders\.image: ",
        ),
        (lambda: fn.io.file.read("absent.wav"), "absent.wav"),
        (lambda: fn.external_source(name="x"), "no batch was fed to external_source 'x'"),
        (lambda: fn.external_source([np.zeros(1)]) + numbers(), "1 from external_source, 2 from"),
        (lambda: fn.readers.coco(preprocessed_annotations="ten")[0], "filenames.dat is missing"),
        (
            lambda: fn.random_bbox_crop([[0, 0, 0.1, 0.1]], thresholds=0.9, allow_no_crop=False)[0],
            "none of 1000000 windows",
        ),
    ],
)
def test_a_failure_names_its_cause(define, message):
    with pytest.raises(fl.Error, match=message):
        pipeline_of(define()).run()


def test_without_a_gpu_mixed_is_a_clear_error():
    printed = run_python("""
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
        from feedline.compat.dali import Pipeline, fn
        image = fn.decoders.image(np.uint8([1]), device="mixed")
        for output in [fn.random.uniform().gpu(), image.shape()]:
            pipeline = Pipeline(1, 1, 0)
            pipeline.set_outputs(output)
            try:
                pipeline.build()
            except fl.OptionError as error:
                print(error)
    """)
    assert printed.count("device='mixed', device='gpu' and .gpu() need a GPU, but ") == 2
