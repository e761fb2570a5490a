from torchvision.datasets.folder import pil_loader
from torchvision.transforms import v2

from contenders import RunEpoch, torch_loader
from settings import Settings

VERSION = torch_loader.VERSION


def make_epoch(settings: Settings) -> RunEpoch:
    return torch_loader.make_torch_epoch(settings, pil_loader, [v2.PILToTensor()])
