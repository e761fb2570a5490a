"""The workloads, in the order and in the words of docs/benchmarks.md."""

from typing import NamedTuple


class Workload(NamedTuple):
    title: str
    method: str
    rounds: int = 5
    # How many files to make, where the workload leaves that open.
    samples: int = 0
    # Whether the README's chart shows the ratio to the fastest peer.
    in_chart: bool = False


WORKLOADS = {
    "train": Workload(
        "Training on JPEGs",
        "JPEGs are shuffled, decoded, cropped at random to 224x224 and flipped, in uint8 batches "
        "of 50. tf.data does less work than the others, since it resizes without antialiasing. "
        "It decodes only the crop, as DALI and Feedline do. DALI shuffles within a window.",
        samples=2000,
        in_chart=True,
    ),
    "train-float": Workload(
        "Training, normalised to float32",
        "This is `train`, followed by normalising to float32 in CHW order, as in the README.",
        samples=1000,
        in_chart=True,
    ),
    "val": Workload(
        "Validation on JPEGs",
        "The shorter side is resized to 256, and the central 224x224 is cut out, as uint8. "
        "tf.data decodes only that crop, and does not antialias.",
        samples=1000,
        in_chart=True,
    ),
    "png": Workload(
        "Training on PNGs",
        "This is `train` on the photos as Pillow saves them as PNG.",
        samples=500,
        in_chart=True,
    ),
    "progressive": Workload(
        "Training on progressive JPEGs",
        "This is `train` on the photos saved as progressive JPEG, at quality 90.",
        samples=1000,
        in_chart=True,
    ),
    "webp": Workload(
        "Training on WebP",
        "This is `train` on the photos saved as lossy WebP, at quality 90.",
        samples=500,
        in_chart=True,
    ),
    "augment": Workload(
        "RandAugment and erasing",
        "This is `train-float` with bilinear RandAugment before normalising, and random erasing "
        "of a quarter of the images after it.",
        samples=500,
        in_chart=True,
    ),
    "timm": Workload(
        "timm's recipe",
        "This is `train-float` with timm's RandAugment (`rand-m9-mstd0.5-inc1`), a random "
        "interpolation, erasing with noise, and mixup or cutmix with smoothed labels. The peer is "
        "timm's `create_loader`, with its prefetcher on the CPU.",
        samples=500,
        in_chart=True,
    ),
    "detect": Workload(
        "Detection with mosaics",
        "Four JPEGs with seven boxes each make a mosaic. It is scaled and shifted to 640x640, "
        "changed in colour and flipped, in uint8 batches of 16. By default Ultralytics does less "
        "work: it takes three of the tiles from a buffer of the last images that it decoded. "
        "Without that buffer it draws them from the whole dataset, as Feedline does.",
        samples=400,
        in_chart=True,
    ),
    "views": Workload(
        "Two SimCLR views",
        "Each sample is two views of a JPEG. Each is cropped, flipped, jittered in colour (80%), "
        "made grey (20%), blurred with 23 taps (50%) and normalised.",
        samples=200,
    ),
    "small": Workload(
        "Small images",
        "51,200 rows of 32x32x3 in one .npy file are shuffled, padded, cropped, flipped and "
        "normalised, in batches of 256. tf.data holds them in memory, and shuffles within a "
        "window.",
        in_chart=True,
    ),
    "split": Workload(
        "A split between decoding and cropping",
        "This is `train` with a `split` between `decode` and the crop, beside `train` itself. "
        "The part that is read holds half of the files, and `train` reads the same files.",
        rounds=15,
        samples=4000,
    ),
    "jpeg-index": Workload(
        "The JPEG seek index",
        "Feedline runs with its seek index and without. Each round starts with an empty index.",
        samples=1000,
    ),
    "scale": Workload("Threads", "Feedline runs `train` on one thread and on all.", samples=2000),
    "memory": Workload(
        "Memory over many epochs", "Feedline runs `train` for 100 epochs.", rounds=1, samples=500
    ),
    "dali": Workload(
        "A DALI program for ImageNet",
        "One program runs on DALI and, with its import changed, on Feedline. It does the work of "
        "`train-float`, which runs beside it as Feedline's own API would have it.",
        rounds=15,
        samples=1000,
    ),
    "dali-speech": Workload(
        "A DALI program for speech",
        "One program runs on DALI and, with its import changed, on Feedline. It decodes clips like "
        "those of `speech`, stored at 16 kHz, and changes their speed by up to 15%. It trims their "
        "silence, adds dither and pre-emphasis, and gives padded batches of 80 normalised log-mel "
        "bands.",
        rounds=7,
        samples=300,
    ),
    "mxnet-train": Workload(
        "MXNet's iterator, training",
        "`ImageRecordIter` does the work of `train-float` on one indexed .rec file. One ctypes "
        'client drives both libraries, and copies each batch out. MXNet gets `ctx="cpu"` and '
        "`OMP_NUM_THREADS`, since otherwise it uses half of the CPUs at most.",
        samples=1000,
    ),
    "mxnet-val": Workload(
        "MXNet's iterator, validation",
        "`ImageRecordIter` does the work of `val`, and normalises to float32.",
        samples=1000,
    ),
    "tfrecord": Workload(
        "Small TFRecords",
        "Fashion-MNIST's 60,000 Examples are shuffled and parsed, in batches of 256. Feedline "
        "shuffles the whole file. The peers read it in order, and shuffle within a window of "
        "1,024 records, which is faster than a large one. DALI verifies no checksum. Feedline "
        "keeps a file of this size in memory, as it does by default.",
        rounds=15,
        in_chart=True,
    ),
    "fixed": Workload(
        "Fixed-length records",
        "Fashion-MNIST's image file is read as 60,000 shuffled records of 784 bytes, in batches "
        "of 256. The two loaders shuffle as they do in `tfrecord`.",
        rounds=15,
        in_chart=True,
    ),
    "fixed-large": Workload(
        "Fixed-length records in 4 GB",
        "This is `fixed` on one file that holds 86 copies of the records, which is too large for "
        "Feedline to keep in memory.",
        rounds=3,
    ),
    "fixed-cached": Workload(
        "Records cached in memory",
        "This is `fixed` after `cache()`, beside a NumPy gather on one thread.",
        rounds=15,
        in_chart=True,
    ),
    "npy": Workload(
        "NumPy files",
        "1,000 files of float32 (3, 224, 224) are shuffled, in batches of 50. `np.load` runs on a "
        "pool of threads, and reads in order. DALI has `dont_use_mmap=True`.",
        rounds=7,
        in_chart=True,
    ),
    "tar": Workload(
        "JPEGs in a tar, undecoded",
        "JPEGs and their labels are read from one tar as bytes, in shuffled batches of 50. The "
        "peers shuffle within a window. DALI has `dont_use_mmap=True`.",
        rounds=7,
        samples=2000,
        in_chart=True,
    ),
    "holo": Workload(
        "Raw frames in order",
        "2 GB of 512x320 frames are read in order, in batches of 256. The peer is no loader, but "
        "plain `pread` into reused buffers on a pool of threads.",
        rounds=7,
        in_chart=True,
    ),
    "speech": Workload(
        "Speech",
        "Mono 16-bit FLAC clips of 9 to 11 s are shuffled and resampled from 44.1 to 16 kHz, in "
        "padded batches of 50. They are cut from real recordings, raised to 44.1 kHz, and given a "
        "faint hiss. Feedline and the soundfile peer use the same filter, soxr's high quality. "
        "DALI and torchcodec use their default filters.",
        samples=300,
        in_chart=True,
    ),
    "mel": Workload(
        "Whisper's features",
        "FLAC clips of 5 to 25 s at 16 kHz are shuffled, padded to 30 s and turned into 80 "
        "log-mel bands, in batches of 16. The peer's workers decode with soundfile, and call "
        "`WhisperFeatureExtractor`, which computes with torch.",
        samples=400,
        in_chart=True,
    ),
    "clips": Workload(
        "Video clips",
        "Random clips of 16 frames with stride 2 are resized to 224x224. The videos are 10 s of "
        "720p H.264 at 2.5 Mb/s, made by panning over the photos. DALI is absent, since it "
        "decodes H.264 only on a GPU.",
        samples=16,
        in_chart=True,
    ),
    "clips-memory": Workload(
        "Memory over many videos", "Feedline reads one epoch of 5,000 small videos.", rounds=1
    ),
    "import": Workload(
        "Importing", "A new process that has NumPy already runs `import feedline`.", rounds=15
    ),
    "reopen": Workload(
        "Opening many records",
        "A new process opens a TFRecord file and takes one batch. Where the index is cached, it "
        "first restores a state from the middle of an epoch.",
        rounds=1,
    ),
    "coco-open": Workload(
        "Opening COCO annotations",
        "A new process opens generated annotations (39,000 images and 273,000 objects) with "
        "`polygon_masks=True`, and takes one batch. DALI parses every polygon then, and Feedline "
        "parses each with its sample.",
    ),
    "cold": Workload(
        "A cold disk",
        "Shuffled JPEGs are read as bytes, after their pages were dropped from the page cache. fio "
        "reads blocks of their mean size at random from one file, past the page cache unless its "
        "row says otherwise. The result depends on the disk more than on anything else.",
        samples=4000,
    ),
    "remote": Workload(
        "S3 and HTTP",
        "This is `train` from SeaweedFS and nginx on loopback, behind 30 ms of added latency. The "
        "servers share the cores, so their CPU time, divided by the number of threads, is taken "
        "off each epoch's time for the ratio.",
        # More than the read-ahead holds.
        samples=4000,
    ),
    "billion": Workload(
        "A billion samples",
        "One of 1,024 ranks reads 100,000 TFRecord shards of 10,000 samples (8 MB) over HTTP, with "
        "`samples_per_shard`, an empty cache and no added latency. The time counts from "
        "`fl.open`, and the traffic includes indexing and read-ahead.",
        rounds=1,
    ),
}
