"""The peers' training pipelines, each ending in normalised float32 CHW on the GPU."""

import importlib.util
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import torch
from torch.utils.data import DataLoader
from torchvision import io
from torchvision.transforms import v2

from settings import CLIP_FRAMES, CLIP_STRIDE, CROP, MEAN, STD

Epoch = Callable[[], Iterator[Any]]

_AUGMENT = v2.Compose([v2.RandomResizedCrop(CROP), v2.RandomHorizontalFlip()])
_NORMALIZE = v2.Compose([v2.ToDtype(torch.float32, scale=True), v2.Normalize(MEAN, STD)])


def _read(files: list[Path]) -> list[Any]:
    return [io.read_file(str(file)) for file in files]


def _decode(files: list[Path]) -> Any:
    images = (io.decode_image(data, io.ImageReadMode.RGB) for data in _read(files))
    return torch.stack([_AUGMENT(image) for image in images])


def _read_joined(files: list[Path]) -> tuple[Any, list[int]]:
    """One tensor for a batch, since each that leaves a worker costs a shared mapping."""
    contents = _read(files)
    return torch.cat(contents), [len(data) for data in contents]


def _workers(files: list[Path], batch_size: int, threads: int, **options: Any) -> Any:
    return DataLoader(
        files, batch_size, shuffle=True, num_workers=threads, persistent_workers=True, **options
    )


def data_loader(files: list[Path], batch_size: int, threads: int) -> Epoch:
    """Workers decode and crop. Bytes are sent, and normalised on the GPU."""
    loader = _workers(files, batch_size, threads, collate_fn=_decode, pin_memory=True)
    return lambda: (_NORMALIZE(batch.to("cuda", non_blocking=True)) for batch in loader)


def torchvision_jpeg(files: list[Path], batch_size: int, threads: int) -> Epoch:
    """Workers only read. nvJPEG decodes each batch, and the rest runs on the GPU."""
    loader = _workers(files, batch_size, min(threads, 4), collate_fn=_read_joined)

    def epoch() -> Iterator[Any]:
        for joined, sizes in loader:
            images = io.decode_jpeg(list(joined.split(sizes)), io.ImageReadMode.RGB, "cuda")
            yield _NORMALIZE(torch.stack([_AUGMENT(image) for image in images]))

    return epoch


def has_dali() -> bool:
    return all(map(importlib.util.find_spec, ("nvidia", "nvidia.dali")))


def has_torchcodec() -> bool:
    return importlib.util.find_spec("torchcodec") is not None


def dali_mixed(files: list[Path], batch_size: int, threads: int, engine_load: float) -> Epoch:
    from nvidia.dali import Pipeline, fn

    pipeline = Pipeline(batch_size, threads, device_id=0)
    with pipeline:
        encoded, _ = fn.readers.file(files=list(map(str, files)), random_shuffle=True)
        crops = fn.decoders.image_random_crop(
            encoded,
            device="mixed",
            random_area=[0.08, 1.0],
            random_aspect_ratio=[3 / 4, 4 / 3],
            hw_decoder_load=engine_load,
            preallocate_width_hint=2048,
            preallocate_height_hint=2048,
        )
        images = fn.crop_mirror_normalize(
            fn.resize(crops, resize_x=CROP, resize_y=CROP),
            mean=[255 * x for x in MEAN],
            std=[255 * x for x in STD],
            mirror=fn.random.coin_flip(),
        )
        pipeline.set_outputs(images)
    return lambda: (pipeline.run()[0] for _ in range(len(files) // batch_size))


def dali_clips(video: Path, batch_size: int, clips: int, threads: int) -> Epoch:
    from nvidia.dali import Pipeline, fn

    pipeline = Pipeline(batch_size, threads, device_id=0)
    with pipeline:
        frames = fn.readers.video_resize(
            device="gpu",
            filenames=[str(video)],
            sequence_length=CLIP_FRAMES,
            stride=CLIP_STRIDE,
            step=1,
            random_shuffle=True,
            initial_fill=16,
            resize_x=CROP,
            resize_y=CROP,
        )
        pipeline.set_outputs(frames)
    return lambda: (pipeline.run()[0] for _ in range(clips // batch_size))


def torchcodec_clips(video: Path, batch_size: int, clips: int, threads: int) -> Epoch:
    """Workers decode and resize on the CPU."""
    from torchcodec.decoders import VideoDecoder

    def decode(batch: list[Path]) -> Any:
        decoder, span = VideoDecoder(video, num_ffmpeg_threads=1), CLIP_FRAMES * CLIP_STRIDE
        starts = torch.randint(len(decoder) - span, (len(batch),)).tolist()
        frames = (decoder[start : start + span : CLIP_STRIDE] for start in starts)
        return torch.stack([v2.functional.resize(clip, [CROP, CROP]) for clip in frames])

    loader = _workers([video] * clips, batch_size, threads, collate_fn=decode, pin_memory=True)
    return lambda: (batch.to("cuda", non_blocking=True) for batch in loader)
