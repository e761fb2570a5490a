"""Writes videos with PyAV, and decodes them straight through with it."""

from fractions import Fraction
from typing import NamedTuple

import av
import numpy as np

from images import make_image


class Straight(NamedTuple):
    frames: np.ndarray
    times: list


def moving(count, height=48, width=64):
    """Frames that all differ by far more than any tolerance."""
    scene = make_image(height, width)
    return [
        np.roll(scene, (3 * i, 7 * i), (0, 1)) // 2 + np.uint8(37 * i % 120) for i in range(count)
    ]


def write_video(
    path, count=30, codec="libx264", size=(48, 64), times=None, format=None, flags=None, **settings
):
    """`times` are in 25ths of a second. `settings` are the stream's attributes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w", format=format, options=flags) as file:
        stream = file.add_stream(codec, rate=25)
        stream.height, stream.width = size
        stream.thread_count = 1
        if codec == "libx264":
            stream.options = {"x264-params": "keyint=12:b-adapt=0:scenecut=0"}
        for name, value in settings.items():
            setattr(stream, name, value)
        for number, pixels in enumerate(moving(count, *size)):
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
            frame.pts, frame.time_base = times[number] if times else number, Fraction(1, 25)
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    return path


def write_film(path, sound, rate, codec="aac", delay=0):
    """Two seconds at 25 frames a second, with mono `sound` from sample `delay` on."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as file:
        video = file.add_stream("libx264", rate=25, height=48, width=64)
        track = file.add_stream(codec, rate, layout="mono")
        for number, pixels in enumerate(moving(50)):
            frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
            frame.pts, frame.time_base = number, Fraction(1, 25)
            file.mux(video.encode(frame))
        samples = av.AudioFrame.from_ndarray((sound.T * 32767).astype(np.int16), "s16", "mono")
        samples.sample_rate, samples.pts, samples.time_base = rate, delay, Fraction(1, rate)
        file.mux(video.encode() + track.encode(samples) + track.encode())
    return path


def straight(path, stream=None):
    with av.open(str(path)) as file:
        chosen = file.streams.best("video") if stream is None else file.streams[stream]
        frames = list(file.decode(chosen))
        pixels = [np.rot90(f.to_ndarray(format="rgb24"), round(f.rotation / 90)) for f in frames]
        return Straight(np.stack(pixels), [frame.time for frame in frames])


def packet_places(path):
    """The position and size of each video packet."""
    with av.open(str(path)) as file:
        return [(packet.pos, packet.size) for packet in file.demux(video=0) if packet.size]
