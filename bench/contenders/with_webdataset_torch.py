"""webdataset streams shards over HTTP into torch's workers, which decode as torchvision does."""

import torch
import webdataset
from torchvision.io import ImageReadMode, decode_image
from torchvision.transforms import v2

from contenders import RunEpoch
from settings import BATCH_SIZE, CROP, Settings

VERSION = f"{webdataset.__version__}, torch {torch.__version__}"


def make_epoch(settings: Settings) -> RunEpoch:
    torch.set_num_threads(1)
    augment = v2.Compose([v2.RandomResizedCrop(CROP), v2.RandomHorizontalFlip()])

    def decode(file: bytes) -> torch.Tensor:
        return augment(
            decode_image(torch.frombuffer(bytearray(file), dtype=torch.uint8), ImageReadMode.RGB)
        )

    samples = webdataset.WebDataset(settings.folder, shardshuffle=100).shuffle(1000)
    batches = samples.to_tuple("jpg", "cls").map_tuple(decode, int).batched(BATCH_SIZE)
    loader = torch.utils.data.DataLoader(
        batches, None, num_workers=settings.threads, persistent_workers=True
    )
    return lambda: ((images.numpy(), labels.numpy()) for images, labels in loader)
