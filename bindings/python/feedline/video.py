"""Ops on video files, for `Dataset.map`."""

from feedline import _native
from feedline._arguments import integer, number, optional_integer, text
from feedline._op import op

__all__ = ["decode"]


@op
def decode(
    sequence_length: int | None = None,
    *,
    stride: int = 1,
    clips: str = "all",
    fps: float | None = None,
    pad_sequences: bool = False,
    rotate: bool = True,
    stream: int | None = None,
) -> _native.Op:
    """A clip, as uint8 RGB of shape (T, H, W, 3), from the bytes of a video file.

    Image ops that follow crop and resize it before its colours are converted.

    Args:
        sequence_length: The frames in the clip. Without it, the clip runs to the video's end.
        stride: The distance between them.
        clips: "all" takes the video's first clip, "uniform" its middle one, and "random" any.
        fps: Drops or repeats frames to reach this rate, before `stride` applies.
        pad_sequences: Fills a clip that the video is too short for with black, and not with its
            last frame.
        rotate: Turns the frames as a player does.
        stream: Counts all of the file's streams from 0. By default, the best video stream.
    """
    return _native.decode_video(
        optional_integer("sequence_length", sequence_length),
        integer("stride", stride),
        text("clips", clips),
        None if fps is None else number("fps", fps),
        bool(pad_sequences),
        bool(rotate),
        optional_integer("stream", stream, bits=32),
    )
