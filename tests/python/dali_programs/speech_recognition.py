"""Log-mel features for a transducer, with dither and a change of speed."""

import math

import nvidia.dali as dali
from nvidia.dali import fn, types
from nvidia.dali.plugin.pytorch import DALIGenericIterator, LastBatchPolicy

TOLERANCE = 2e-3
RATE = 8000


@dali.pipeline_def(batch_size=3, num_threads=2, device_id=None)
def features(root, shard, shards, is_training):
    files, labels = fn.readers.file(
        file_root=root,
        file_list=f"{root}/speech.txt",
        shard_id=shard,
        num_shards=shards,
        shuffle_after_epoch=is_training,
        pad_last_batch=True,
        name="Reader",
    )
    rate = fn.random.uniform(range=(0.85, 1.15)) * RATE if is_training else RATE
    audio, _ = fn.decoders.audio(files, sample_rate=rate, dtype=types.FLOAT, downmix=True)
    start, length = fn.nonsilent_region(audio, cutoff_db=-30, window_length=128)
    audio = fn.slice(
        audio, start, length, normalized_anchor=False, normalized_shape=False, axes=[0]
    )
    if is_training:
        audio = audio + fn.random.normal(audio) * 1e-5
    audio = fn.preemphasis_filter(audio, preemph_coeff=0.97)
    powers = fn.spectrogram(audio, nfft=256, window_length=0.02 * RATE, window_step=0.01 * RATE)
    bands = fn.mel_filter_bank(powers, sample_rate=RATE, nfilter=12, normalize=True)
    logs = fn.to_decibels(bands, multiplier=math.log(10), reference=1.0, cutoff_db=math.log(1e-20))
    return fn.pad(fn.normalize(logs, axes=[1]), fill_value=0), labels, logs.shape()


def make_loader(root, shard, shards, is_training):
    pipe = features(root, shard, shards, is_training, seed=shard)
    return DALIGenericIterator(
        [pipe],
        ["data", "label", "shape"],
        reader_name="Reader",
        dynamic_shape=True,
        auto_reset=True,
        last_batch_policy=LastBatchPolicy.PARTIAL,
    )
