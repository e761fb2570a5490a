"""Batches of speech from a NeMo manifest: resampled, grouped by length, and padded."""

import argparse

import feedline as fl

RATE = 16000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest")
    parser.add_argument("--root", help="the folder that its paths start from")
    parser.add_argument("--seconds", type=float, default=60, help="of audio in a batch")
    arguments = parser.parse_args()

    speech = fl.open(arguments.manifest, root=arguments.root, sample_rate=RATE, max_duration=20)
    buckets = fl.bucketed(speech.column("duration"), max_total=arguments.seconds)
    for batch in fl.Loader(speech, batch_sampler=buckets, pad={"audio": 0}):
        audio, lengths = batch["audio"], batch["audio_shape"][:, 0]
        padding = 1 - lengths.sum() / audio.size
        print(f"{audio.shape}, {padding:.0%} padding, starting with {batch['text'][0]!r}")


if __name__ == "__main__":
    main()
