from contenders import RunEpoch, with_ultralytics
from settings import Settings

VERSION = f"{with_ultralytics.VERSION}, without its buffer"


def make_epoch(settings: Settings) -> RunEpoch:
    return with_ultralytics.make_epoch(settings, has_buffer=False)
