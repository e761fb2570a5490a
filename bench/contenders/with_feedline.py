import feedline as fl
from contenders import RunEpoch
from settings import BATCH_SIZE, CROP, MEAN, SHORTER_SIDE, STD, Settings

VERSION = fl.__version__


def make_epoch(settings: Settings) -> RunEpoch:
    if settings.train:
        ops = [fl.image.random_resized_crop(CROP), fl.image.random_flip()]
    else:
        ops = [fl.image.resize(SHORTER_SIDE), fl.image.center_crop(CROP)]
    if settings.normalize:
        ops.append(fl.image.normalize(MEAN, STD))
    dataset = fl.open(settings.folder).map("image", fl.image.decode(), *ops)
    loader = fl.Loader(dataset, BATCH_SIZE, shuffle=settings.train, num_threads=settings.threads)
    return lambda: ((batch["image"], batch["label"]) for batch in loader)
