from typing import Any

import feedline as fl
from contenders import RunEpoch
from settings import (
    BATCH_SIZE,
    CLASSES,
    CLIP_FRAMES,
    CLIP_STRIDE,
    CROP,
    DETECT_SIDE,
    MEAN,
    PHOTO_WORKLOADS,
    SHORTER_SIDE,
    SMALL_SIDE,
    SPEECH_RATE,
    STD,
    TOKEN_WINDOW,
    WHISPER_SAMPLES,
    Settings,
)

VERSION = fl.__version__


def open_records(settings: Settings) -> fl.Dataset:
    if settings.workload == "tfrecord":
        return fl.open(settings.folder, features={"image": fl.Feature("uint8", 784)})
    if settings.workload == "clips":
        clips = fl.open(
            settings.folder, sequence_length=CLIP_FRAMES, stride=CLIP_STRIDE, clips="random"
        )
        return clips.map("frames", fl.image.resize((CROP, CROP)))
    if settings.workload == "speech":
        return fl.open(settings.files("*.json"), sample_rate=SPEECH_RATE)
    if settings.workload == "mel":
        speech = fl.open(settings.files("*.json"), sample_rate=SPEECH_RATE)
        return speech.map("audio", fl.audio.pad_or_trim(WHISPER_SAMPLES), fl.audio.log_mel())
    if settings.workload == "small":
        return fl.open(settings.files(), rows=True).map(
            "array",
            fl.image.random_crop(SMALL_SIDE, padding=4),
            fl.image.random_flip(),
            fl.image.normalize(MEAN, STD),
        )
    if settings.workload.startswith("tokens"):
        return fl.readers.tokens(settings.files(), dtype="uint16", length=TOKEN_WINDOW)
    if settings.workload == "tokenize":
        texts = fl.open(settings.files("*.jsonl"))
        return texts.map("text", fl.text.tokenize(settings.folder))
    if settings.workload.startswith("fixed"):
        records = fl.open(settings.folder, record_bytes=784, header_bytes=16)
        return records.cache() if settings.workload == "fixed-cached" else records
    return fl.open(settings.folder)


def open_mosaics(settings: Settings) -> fl.Dataset:
    objects = fl.open(settings.folder, box_format="cxcywh_ratio")
    return objects.mosaic(2 * DETECT_SIDE, tile_size=DETECT_SIDE).map(
        "image",
        fl.image.random_affine(0, (0.05, 0.05), (0.5, 1.5), interpolation="bilinear", fill=114),
        fl.image.center_crop(DETECT_SIDE),
        fl.image.random_flip(),
        fl.image.color_jitter(brightness=0.4, saturation=0.7, hue=0.015),
    )


def make_epoch(settings: Settings) -> RunEpoch:
    if settings.workload == "detect":
        mosaics = fl.Loader(
            open_mosaics(settings), settings.batch_size, shuffle=True, num_threads=settings.threads
        )
        return lambda: ((batch["image"], batch["boxes"]) for batch in mosaics)
    if settings.workload not in PHOTO_WORKLOADS:
        shuffle = settings.workload != "holo"
        records = fl.Loader(
            open_records(settings),
            settings.batch_size,
            shuffle=shuffle,
            pad={"audio": 0} if settings.workload == "speech" else None,
            num_threads=settings.threads,
        )
        first = next(iter(records.dataset.schema))
        return lambda: ((batch[first], None) for batch in records)
    loader = photo_loader(settings)
    return lambda: ((batch["image"], batch["label"]) for batch in loader)


def photo_ops(settings: Settings) -> list[fl.Op]:
    if settings.workload == "timm":
        return [
            fl.image.random_resized_crop(CROP, interpolation=["bilinear", "bicubic"]),
            fl.image.random_flip(),
            fl.image.rand_augment(policy="timm", magnitude_std=0.5, fill=(124, 116, 104)),
            fl.image.normalize(MEAN, STD),
            fl.image.random_erasing(p=0.25, value="random"),
        ]
    if settings.train:
        ops = [fl.image.random_resized_crop(CROP), fl.image.random_flip()]
    else:
        ops = [fl.image.resize(SHORTER_SIDE), fl.image.center_crop(CROP)]
    if settings.workload == "augment":
        ops.append(fl.image.rand_augment(interpolation="bilinear"))
    if settings.workload == "views":
        ops += [
            fl.random_apply([fl.image.color_jitter(0.8, 0.8, 0.8, 0.2)], p=0.8),
            fl.image.random_grayscale(p=0.2),
            fl.random_apply([fl.image.gaussian_blur(23)], p=0.5),
        ]
    if settings.normalize:
        ops.append(fl.image.normalize(MEAN, STD))
    if settings.workload == "augment":
        ops.append(fl.image.random_erasing(p=0.25))
    return ops


def photo_loader(settings: Settings) -> fl.Loader:
    ops = photo_ops(settings)
    photos = fl.open(settings.folder)
    in_tars = "jpg" in photos.schema
    if in_tars:
        photos = photos.rename({"jpg": "image", "cls": "label"})
    if settings.workload == "split-first":
        photos, _ = photos.split([0.5, 0.5])
    if settings.workload == "views":
        photos = photos.map("image", fl.image.decode(), *ops, to="second")
    if settings.workload == "split":
        decoded, _ = photos.map("image", fl.image.decode()).split([0.5, 0.5])
        dataset = decoded.map("image", *ops)
    else:
        dataset = photos.map("image", fl.image.decode(), *ops)
    mixing: dict[str, Any] = {}
    if settings.workload == "timm":
        mixing["batch_ops"] = [fl.batch.mixup(0.8, 1.0, num_classes=CLASSES, smoothing=0.1)]
    return fl.Loader(
        dataset,
        BATCH_SIZE,
        shuffle="blocks" if in_tars else settings.train,
        num_threads=settings.threads,
        **mixing,
    )
