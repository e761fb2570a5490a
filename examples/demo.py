"""Runs the usual training pipeline for a few seconds, and draws one batch.

python demo.py PHOTOS SHEET.png
"""

import sys
import time

from PIL import Image

import feedline as fl

ROWS, COLUMNS, SIDE = 4, 8, 224
SECONDS = 3


def main(photos: str, sheet_path: str) -> None:
    dataset = fl.open(photos).map(
        "image", fl.image.decode(), fl.image.random_resized_crop(SIDE), fl.image.random_flip()
    )
    print(f"{len(dataset):,} images in {photos}")

    with fl.Loader(dataset, ROWS * COLUMNS, shuffle=True, repeat=True, on_error="skip") as loader:
        crops: list[Image.Image] = []
        started = time.perf_counter()
        for batch in loader:
            crops += map(
                Image.fromarray, batch["image"][batch.valid][: ROWS * COLUMNS - len(crops)]
            )
            if (seconds := time.perf_counter() - started) > SECONDS:
                break
        stats = loader.stats()
    print(f"{stats['samples'] / seconds:,.0f} images/s on {stats['threads']} threads")

    sheet = Image.new("RGB", (COLUMNS * SIDE, ROWS * SIDE))
    for place, crop in enumerate(crops):
        sheet.paste(crop, (place % COLUMNS * SIDE, place // COLUMNS * SIDE))
    sheet.save(sheet_path)
    print(f"Contact sheet: {sheet_path}")


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except fl.Error as error:
        sys.exit(f"feedline: {error}")
