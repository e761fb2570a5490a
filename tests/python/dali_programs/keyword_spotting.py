"""MFCCs of the files that a Python generator names, with masks in time."""

from pathlib import Path

import numpy as np
from nvidia.dali import fn, pipeline_def
from nvidia.dali.plugin.pytorch import DALIGenericIterator

TOLERANCE = 2e-3


@pipeline_def(batch_size=4, num_threads=2, device_id=None)
def cepstra(entries, is_training):
    def batches():
        for first in range(0, len(entries), 4):
            paths, labels = zip(*entries[first : first + 4], strict=True)
            yield [np.frombuffer(path.encode(), np.uint8) for path in paths], np.int32(labels)

    paths, labels = fn.external_source(batches, num_outputs=2, cycle="raise")
    audio, _ = fn.decoders.audio(fn.io.file.read(paths), downmix=True)
    powers = fn.spectrogram(fn.pad(audio), nfft=200, window_length=200, window_step=160)
    bands = fn.to_decibels(fn.mel_filter_bank(powers, sample_rate=8000, nfilter=16), cutoff_db=-50)
    features = fn.mfcc(bands / 10, n_mfcc=6, normalize=True)
    if is_training:
        start, width = (
            fn.random.uniform(range=(0, 1), shape=[2]),
            fn.random.uniform(range=(0, 3), shape=[2]),
        )
        features = fn.erase(
            features, anchor=start, shape=width, axis_names="t", normalized_anchor=True
        )
    return features, labels


def make_loader(root, shard, shards, is_training):
    lines = Path(root, "speech.txt").read_text().splitlines()[shard::shards]
    entries = [(f"{root}/{line.split()[0]}", int(line.split()[1])) for line in lines]
    return DALIGenericIterator(
        cepstra(entries, is_training, seed=shard), ["data", "label"], auto_reset=True
    )
