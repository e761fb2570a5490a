import os

# It must neither use the network nor print, and reads these when it is imported.
os.environ.update(YOLO_OFFLINE="true", YOLO_VERBOSE="false")
os.environ["YOLO_CONFIG_DIR"] = os.environ["FEEDLINE_CACHE"]

import torch
import ultralytics
from ultralytics.cfg import get_cfg
from ultralytics.data import build_dataloader, build_yolo_dataset

from contenders import RunEpoch
from settings import DETECT_SIDE, Settings

VERSION = f"{ultralytics.__version__}, torch {torch.__version__}"


def make_epoch(settings: Settings, has_buffer: bool = True) -> RunEpoch:
    torch.set_num_threads(1)
    dataset = build_yolo_dataset(
        get_cfg(overrides={"imgsz": DETECT_SIDE}),
        f"{settings.folder}/images",
        settings.batch_size,
        {"names": {label: str(label) for label in range(80)}, "channels": 3},
    )
    if not has_buffer:
        dataset.transforms.transforms[0].transforms[0].buffer_enabled = False
        dataset.max_buffer_length = 2
    loader = build_dataloader(dataset, settings.batch_size, settings.threads)
    return lambda: ((batch["img"].numpy(), batch["bboxes"].numpy()) for batch in loader)
