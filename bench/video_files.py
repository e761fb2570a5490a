"""The videos of the clips benchmarks."""

import shutil
import subprocess
from pathlib import Path

from settings import CLIP_BATCH_SIZE

DISTINCT = 4
SECONDS = 10
# A photo seen through a camera that pans and shakes, with a little grain.
FILM = (
    "scale=1920:1080,format=yuv420p,loop=-1:1,setpts=N/30/TB,fps=30,"
    "crop=1280:720:320+300*sin(t/2)+4*sin(9*t):180+170*cos(t/3),noise=alls=6:allf=t"
)


def film(photo: Path, video: Path, *options: str) -> None:
    """H.264 at a web video's bit rate, with x264's own choice of key frames and B-frames."""
    if not shutil.which("ffmpeg"):
        raise SystemExit("making the videos needs the ffmpeg command")
    encoding = [
        "-t",
        str(SECONDS),
        "-c:v",
        "libx264",
        "-preset",
        "veryfast",
        "-b:v",
        "2500k",
        *options,
    ]
    subprocess.run(
        ["ffmpeg", "-v", "error", "-i", photo, "-vf", FILM, *encoding, video], check=True
    )


def write_videos(folder: Path, photos: list[Path], at_least: int, *options: str) -> int:
    """Films the first photos, copies those videos, and returns the number of files."""
    count = -(-at_least // CLIP_BATCH_SIZE) * CLIP_BATCH_SIZE
    distinct = min(DISTINCT, len(photos))
    for number in range(count):
        video = folder / f"{number:05}.mp4"
        if number < distinct:
            film(photos[number], video, *options)
        else:
            shutil.copyfile(folder / f"{number % distinct:05}.mp4", video)
    return count
