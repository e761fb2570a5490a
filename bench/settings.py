"""What every contender is asked to do."""

from pathlib import Path
from typing import NamedTuple

BATCH_SIZE = 50
CROP = 224
SHORTER_SIDE = 256
MEAN = (0.485, 0.456, 0.406)
STD = (0.229, 0.224, 0.225)
# These are `train` on the photos saved in another way.
OTHER_CODECS = ("png", "progressive", "webp")
RECIPES = ("augment", "views")
PLAIN_WORKLOADS = ("train", "train-float", "val", *OTHER_CODECS)
PHOTO_WORKLOADS = (*PLAIN_WORKLOADS, *RECIPES, "timm", "split", "split-first", "dali", "hub")
SMALL_SIDE = 32
CLASSES = 1000
DETECT_SIDE = 640
MXNET_WORKLOADS = ("mxnet-train", "mxnet-val")
FASHION = Path("/usr/share/datasets/fashion-mnist")
SPEECH_RATE = 16000
MEL_BANDS = 80
WHISPER_SAMPLES = 30 * SPEECH_RATE
HOLO_FRAME = (320, 512)
CLIP_FRAMES = 16
CLIP_STRIDE = 2
CLIP_BATCH_SIZE = 4
SHUFFLE_WINDOW = 1024
TOKEN_WINDOW = 1025


def find_photos(source: Path) -> list[Path]:
    photos = sorted(path for path in source.rglob("*") if path.suffix.lower() in (".jpg", ".jpeg"))
    if not photos:
        raise SystemExit(f"there are no JPEGs in {source}: name a folder with --photos")
    return photos


class Run(NamedTuple):
    """One workload, as the command line asks for it."""

    workload: str
    rounds: int
    samples: int
    threads: int
    # Empty, and removed afterwards.
    folder: Path
    datasets: Path
    photos: Path
    recordings: Path
    peers: list[str]
    baseline: Path | None
    environments: Path


class Settings(NamedTuple):
    folder: str
    samples: int
    threads: int
    workload: str

    @property
    def train(self) -> bool:
        return self.workload != "val"

    @property
    def normalize(self) -> bool:
        return self.workload in ("train-float", "dali", "timm", *RECIPES)

    @property
    def batch_size(self) -> int:
        if self.workload == "clips":
            return CLIP_BATCH_SIZE
        if self.workload in ("detect", "mel"):
            return 16
        if self.workload.startswith("tokens"):
            return 64
        is_tiny = self.workload.startswith(
            ("tfrecord", "fixed", "holo", "small", "rows", "tokenize")
        )
        return 256 if is_tiny else BATCH_SIZE

    def files(self, pattern: str = "*") -> list[str]:
        return sorted(map(str, Path(self.folder).glob(pattern)))

    def labelled_files(self) -> list[tuple[str, int]]:
        return [(path, int(Path(path).parent.name)) for path in self.files("*/*")]
