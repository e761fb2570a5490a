# tools/op_stubs.py writes this file from the ops' option tables.

from typing import Literal

from feedline._op import Op

__all__ = [
    "decode",
]

def decode(
    sequence_length: int | None = None,
    *,
    stride: int = 1,
    clips: Literal["all", "random", "uniform"] = "all",
    fps: float | None = None,
    pad_sequences: bool = False,
    rotate: bool = True,
    stream: int | None = None,
) -> Op:
    """Decodes a clip, as uint8 RGB of shape (T, H, W, 3), from the bytes of a video file.

    Image ops that follow crop and resize it before its colours are converted.

    Args:
        sequence_length: The number of frames in the clip. Without it, the clip runs to the video's
            end.
        stride: The distance between the clip's frames.
        clips: "all" takes the video's first clip, "uniform" its middle one, and "random" any.
        fps: Drops or repeats frames to reach this rate, before `stride` applies.
        pad_sequences: If the video is too short, fills the clip with black instead of the last
            frame.
        rotate: Turns the frames as a player does.
        stream: The stream to decode, among all of the file's, from 0. By default, the best video
            stream.
    """
