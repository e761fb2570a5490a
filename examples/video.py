"""Draws augmented clips from videos in class folders, as for training an action classifier."""

import argparse
import time

import feedline as fl


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", help="a folder, a glob, or a list of names and labels")
    parser.add_argument("--size", type=int, default=224)
    arguments = parser.parse_args()

    clips = fl.readers.video(arguments.videos, sequence_length=16, fps=15, clips="random").map(
        "frames",
        fl.image.random_resized_crop(arguments.size, scale=(0.35, 1)),
        fl.image.random_flip(),
        fl.image.normalize(mean=0.45, std=0.225, layout="CTHW"),
    )
    loader = fl.Loader(clips, batch_size=8, shuffle=True, last_batch="pad", on_error="skip")
    for epoch in range(2):
        started, count = time.perf_counter(), 0
        for batch in loader:
            count += batch.valid.sum()
        rate = count / (time.perf_counter() - started)
        print(f"epoch {epoch}: {count} clips in batches of {batch['frames'].shape}, {rate:.0f}/s")


if __name__ == "__main__":
    main()
