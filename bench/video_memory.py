"""Feedline's memory in the course of one epoch over many small videos."""

from pathlib import Path

import feedline as fl
from results import Row
from settings import CLIP_BATCH_SIZE, CLIP_FRAMES, CLIP_STRIDE, CROP, Run, find_photos
from video_files import write_videos

VIDEOS = 5000


def resident_mb() -> int:
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("VmRSS")) // 1024


def video_memory(run: Run) -> list[Row]:
    write_videos(
        run.folder, find_photos(run.photos), VIDEOS, "-s", "320x180", "-t", "2", "-b:v", "200k"
    )
    clips = fl.readers.video(
        run.folder, sequence_length=CLIP_FRAMES, stride=CLIP_STRIDE, clips="random"
    ).map("frames", fl.image.random_resized_crop(CROP))
    loader = fl.Loader(clips, CLIP_BATCH_SIZE, shuffle=True, num_threads=run.threads)
    resident = {step * CLIP_BATCH_SIZE: resident_mb() for step, _ in enumerate(loader, 1)}
    return [{"After videos": n, "Resident MB": resident[n]} for n in range(1000, VIDEOS + 1, 1000)]
