"""Mixup and repeated augmentation, against timm."""

import numpy as np
import pytest
import torch
from timm.data import Mixup

import feedline as fl
from support import counting
from vision import assert_same_distribution

IMAGES = np.random.default_rng(0).integers(0, 256, (6, 12, 15, 3), np.uint8)


def dataset(*ops):
    images = fl.readers.python([{"image": image, "label": i} for i, image in enumerate(IMAGES)])
    return images.map("image", *ops) if ops else images


def batches(source, op, count, batch_size=6, **options):
    with fl.Loader(source, batch_size, batch_ops=[op], repeat=True, **options) as loader:
        return [batch for _, batch in zip(range(count), loader, strict=False)]


def test_blending_has_timms_arithmetic():
    planes = dataset(fl.image.normalize())
    plain = np.stack(planes.column("image"))
    for batch in batches(planes, fl.batch.mixup(0.8, num_classes=9, smoothing=0.1), 5):
        share = float(batch["label"][0, 0] - 0.1 / 9) / 0.9
        theirs = Mixup(num_classes=9)
        theirs._params_per_batch = lambda share=share: (share, False)
        images, targets = theirs(torch.tensor(plain), torch.arange(6))
        np.testing.assert_allclose(batch["image"], images, atol=1e-5)
        np.testing.assert_allclose(batch["label"], targets, atol=1e-6)


@pytest.mark.parametrize("layout", ["HWC", "CHW"])
def test_a_rectangle_is_swapped_and_the_label_is_its_share(layout):
    source = dataset(fl.image.normalize(layout=layout))
    plain, channels = np.stack(source.column("image")), layout.index("C")
    for batch in batches(source, fl.batch.mixup(0, 1, num_classes=6), 20):
        cut = (batch["image"] != plain).any((0, 1 + channels))
        assert np.array_equal(cut, np.outer(cut.any(1), cut.any(0)))
        expected = np.where(np.expand_dims(cut, channels), plain[::-1], plain)
        assert np.array_equal(batch["image"], expected)
        targets = (1 - cut.mean()) * np.eye(6) + cut.mean() * np.eye(6)[::-1]
        np.testing.assert_allclose(batch["label"], targets, atol=1e-6)


@pytest.mark.parametrize(
    "options", [(0.2, 0, 1, 0.5), (0, 1, 1, 0.5), (0.8, 1, 0.7, 0.3), (5, 0, 1, 0)]
)
def test_the_draws_are_timms(options):
    def measured(images, targets):
        changed = np.abs(images[0] - plain[0]).max(0) > 1e-3
        return [round(float(targets[0, 0]), 4), changed.mean(), changed[:, 0].mean()]

    alpha, cutmix_alpha, p, switch_p = options
    planes = dataset(fl.image.normalize())
    plain = np.stack(planes.column("image"))
    op = fl.batch.mixup(alpha, cutmix_alpha, num_classes=6, p=p, switch_p=switch_p)
    ours = [measured(batch["image"], batch["label"]) for batch in batches(planes, op, 1000)]
    np.random.seed(0)
    mix = Mixup(alpha, cutmix_alpha, None, p, switch_p, label_smoothing=0, num_classes=6)
    theirs = [mix(torch.tensor(plain), torch.arange(6)) for _ in ours]
    assert_same_distribution(ours, [measured(x.numpy(), y.numpy()) for x, y in theirs])


def test_rows_that_are_not_valid_take_no_part():
    op = fl.batch.mixup(50, num_classes=6)
    (batch,) = batches(dataset()[:3], op, 1, last_batch="pad")
    share = batch["label"][0, 0]
    assert 0 < share < 1 and batch["label"][0, 2] == pytest.approx(1 - share)
    assert np.abs(batch["image"][0] - (share * IMAGES[0] + (1 - share) * IMAGES[2])).max() <= 0.501
    alone = [1, 3, 4, 5]
    assert np.array_equal(batch["image"][alone], IMAGES[batch.index[alone]])
    assert np.array_equal(batch["label"][alone], np.eye(6)[batch.index[alone]])


def test_batches_resume_and_ranks_draw_apart():
    def loader(**options):
        op = fl.batch.mixup(1, 1, num_classes=6)
        return fl.Loader(dataset().cache()[[0, 1, 2, 3] * 6], 4, batch_ops=op, **options)

    whole, stopped, resumed = list(loader(num_threads=1)), loader(), loader(num_threads=3)
    for _ in zip(range(2), stopped, strict=False):
        pass
    resumed.load_state_dict(stopped.state_dict())
    np.testing.assert_equal(list(map(dict, resumed)), list(map(dict, whole[2:])))
    first, second = ([b["label"].max() for b in loader(rank=r, world_size=2)] for r in (0, 1))
    assert first != second and "batch.mixup(" in resumed.explain()


def test_the_dataset_is_left_as_it_was():
    cached = dataset().cache()
    batches(cached, fl.batch.mixup(1, num_classes=6), 3)
    assert np.array_equal(cached.column("image"), IMAGES)


def test_wrong_uses():
    op = fl.batch.mixup(1, num_classes=5)
    with pytest.raises(fl.DataError, match="sample 5 has the label 5"):
        batches(dataset(), op, 1)
    with pytest.raises(fl.OptionError, match="batch_ops="):
        dataset(op)
    with pytest.raises(fl.OptionError, match=r"goes to Dataset\.map"):
        batches(dataset(), fl.image.random_flip(), 1)
    with pytest.raises(fl.OptionError, match="of one shape"):
        batches(dataset(fl.image.random_resize(4, 9)), op, 1)
    with pytest.raises(fl.OptionError, match="need a batch_size"):
        fl.Loader(dataset(), batch_ops=[op])


def test_repeated_augmentation_gives_each_rank_a_copy_with_draws_of_its_own():
    noisy = counting(30).map(lambda sample, rng: sample | {"noise": rng.random()}, rng=True)
    sampler = fl.repeated_augmentation(3)
    loaders = [fl.Loader(noisy, 10, sampler=sampler, rank=r, world_size=3) for r in range(3)]
    first, second = ([batch for loader in loaders for batch in loader] for _ in range(2))
    assert len(first) == 3 and len({tuple(batch["value"]) for batch in first}) == 1
    assert len(set(first[0]["value"])) == 10 and set(first[0]["value"]) != set(second[0]["value"])
    assert len({noise for batch in first for noise in batch["noise"]}) == 30
