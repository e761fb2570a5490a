import webdataset

from contenders import RunEpoch
from settings import Settings

VERSION = webdataset.__version__


def make_epoch(settings: Settings) -> RunEpoch:
    samples = webdataset.WebDataset(settings.files(), shardshuffle=False).shuffle(1000)
    batches = samples.to_tuple("jpg", "cls").batched(settings.batch_size)
    return lambda: iter(batches)
