from torchvision.io import decode_image

from contenders import RunEpoch, torch_loader
from settings import Settings

VERSION = torch_loader.VERSION


def make_epoch(settings: Settings) -> RunEpoch:
    return torch_loader.make_torch_epoch(settings, lambda path: decode_image(path, "RGB"), [])
