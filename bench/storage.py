"""Storage that makes a loader wait: a cold disk, servers far away, and very many shards."""

import contextlib
import io
import itertools
import json
import os
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import feedline as fl
import servers
from contender import Contender, megabytes
from data import copy_photos, example, fashion, framed
from peers import Peer, install
from results import Row, ratios, spread
from servers import HOST
from settings import BATCH_SIZE, Run, Settings

SHARDS = 8
LATENCY = 0.03
WEBDATASET = Peer(
    "with_webdataset_torch",
    "webdataset-torch",
    ("remote",),
    ("torch", "torchvision", "webdataset"),
    ("python=3.11", "pytorch=*=cpu*", "torchvision=*=cpu*", "webdataset"),
)


def forget(files: list[Path]) -> None:
    for path in files:
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def fio_rate(file: Path, block: int, job: str) -> float:
    job += f" --name=cold --rw=randread --bs={block} --output-format=json --group_reporting"
    output = subprocess.check_output(["fio", f"--filename={file}", *job.split()])
    return float(json.loads(output)["jobs"][0]["read"]["bw_bytes"])


def cold(run: Run) -> list[Row]:
    folder = run.folder
    photos, joined = folder / "photos", folder / "joined"
    photos.mkdir()
    count = copy_photos(run.photos, photos, run.samples)
    files = list(photos.glob("*/*"))
    with joined.open("wb") as output:
        output.writelines(file.read_bytes() for file in files)
    os.sync()
    total = joined.stat().st_size
    block = round(total / count / 4096) * 4096

    dataset = fl.open(photos)
    share = total // 32 // block * block

    def epoch() -> float:
        started = time.perf_counter()
        with fl.Loader(dataset, BATCH_SIZE, shuffle=True, num_threads=run.threads) as loader:
            assert sum(len(image) for batch in loader for image in batch["image"]) == total
            return total / (time.perf_counter() - started)

    direct = "--direct=1 --ioengine=libaio --iodepth"
    readers: dict[str, Callable[[], float]] = {
        "fio, depth 32": lambda: fio_rate(joined, block, f"{direct}=32"),
        "fio, depth 1": lambda: fio_rate(joined, block, f"{direct}=1"),
        "fio, 32 threads through the page cache": lambda: fio_rate(
            joined, block, f"--thread --numjobs=32 --size={share} --offset_increment={share}"
        ),
        "Feedline": epoch,
    }
    rates: dict[str, list[float]] = {name: [] for name in readers}
    for turn in range(run.rounds):
        for name in list(readers)[:: -1 if turn % 2 else 1]:
            forget([*files, joined])
            rates[name].append(readers[name]() / 1e6)

    first = rates["fio, depth 32"]
    return [
        {"Reader": name, "MB/s": spread(own), "Ratio to the first": ratios(own, first)}
        for name, own in rates.items()
    ]


def write_shards(files: list[Path], folder: Path) -> None:
    folder.mkdir()
    for shard in range(SHARDS):
        with tarfile.open(folder / f"{shard}.tar", "w", format=tarfile.USTAR_FORMAT) as archive:
            for file in files[shard::SHARDS]:
                member = tarfile.TarInfo(f"{file.parent.name}/{file.stem}.cls")
                member.size = len(file.parent.name)
                archive.addfile(member, io.BytesIO(file.parent.name.encode()))
                archive.add(file, f"{file.parent.name}/{file.name}")


def cpu_seconds(processes: list[int]) -> float:
    stats = [Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in processes]
    return sum(int(fields[11]) + int(fields[12]) for fields in stats) / os.sysconf("SC_CLK_TCK")


def race(
    contenders: list[Contender], processes: list[int], settings: Settings, rounds: int
) -> list[Row]:
    """Against the first. The servers' `processes` share the cores, so their time is set aside."""
    epochs: dict[str, list[tuple[float, ...]]] = {contender.name: [] for contender in contenders}
    for turn in range(rounds + 1):
        for contender in contenders[:: -1 if turn % 2 else 1]:
            time.sleep(0.4)  # The servers finish what the last one had asked for.
            before = cpu_seconds(processes)
            epoch = contender.run_epoch()
            serving = (cpu_seconds(processes) - before) / settings.samples
            net = 1 / (1 / epoch.rate - serving / settings.threads)
            epochs[contender.name].append(
                (epoch.rate, net, epoch.cpu_ms_per_sample, 1000 * serving, epoch.peak_mb)
            )
    local = [net for _, net, *_ in epochs[contenders[0].name][1:]]
    headings = "Images/s", "Without the servers' time", "CPU ms/image", "The servers'", "Peak MB"
    rows: list[Row] = []
    for name, (_, *own) in epochs.items():
        medians = map(statistics.median, zip(*own, strict=True))
        ratio = ratios((net for _, net, *_ in own), local)
        rows.append(
            {"Source": name, **dict(zip(headings, medians, strict=True)), "Ratio to local": ratio}
        )
    return rows


def remote(run: Run) -> list[Row]:
    folder = run.folder
    if servers.WEED is None:
        raise SystemExit("this needs SeaweedFS, which ./run installs if it finds micromamba")
    peer = install(WEBDATASET, run.environments) if "webdataset" in run.peers else None
    photos, store = folder / "photos", folder / "store"
    photos.mkdir()
    store.mkdir()
    count = copy_photos(run.photos, photos, run.samples)
    files = sorted(photos.glob("*/*"))
    write_shards(files, folder / "tars")
    names = (f"{file.relative_to(folder)} {file.parent.name}\n" for file in files)
    (folder / "list.txt").write_text("".join(names))

    with servers.seaweedfs(store) as s3, contextlib.ExitStack() as stack:
        s3_port, web_port = servers.free_ports(2)
        delay = f"location / {{ echo_sleep {LATENCY}; echo_exec @late; }}"
        sites = f"""
            upstream s3 {{ server {HOST}:{s3.port}; keepalive 256; keepalive_requests 1000000; }}
            server {{ listen {HOST}:{web_port}; {delay} location @late {{ root {folder}; }} }}
            server {{ listen {HOST}:{s3_port}; {delay} location @late {{
                proxy_pass http://s3; proxy_http_version 1.1; proxy_set_header Connection "";
                proxy_set_header Host $http_host; proxy_buffering off; proxy_buffer_size 256k;
                proxy_buffers 4 256k;
            }} }}"""
        nginx = stack.enter_context(servers.nginx(folder, web_port, sites))
        os.environ.update(
            FEEDLINE_ENDPOINT=f"http://{HOST}:{s3_port}",
            AWS_ACCESS_KEY_ID=servers.ACCESS_KEY,
            AWS_SECRET_ACCESS_KEY=servers.SECRET_KEY,
            AWS_SESSION_TOKEN="",
        )
        paths = {
            "Local files": str(photos),
            "S3, an object for each photo": s3.upload(photos, "data/photos"),
            'S3, eight tars, `shuffle="blocks"`': s3.upload(folder / "tars", "open/tars"),
            "HTTP, a file for each photo": f"http://{HOST}:{web_port}/list.txt",
        }
        os.sync()
        settings = Settings("", count, run.threads, "train")
        entries = [(name, Path(sys.executable), "with_feedline", p) for name, p in paths.items()]
        if peer:
            shards = f"http://{HOST}:{s3_port}/open/tars/{{0..{SHARDS - 1}}}.tar"
            entries.append(
                ("webdataset with torch's workers, the same tars", peer, WEBDATASET.module, shards)
            )
        contenders = []
        for name, python, module, path in entries:
            contenders.append(Contender(name, python, module, settings._replace(folder=path)))
            stack.callback(contenders[-1].close)
        return race(contenders, [s3.process, nginx], settings, run.rounds)


def one_rank(url: str, shuffle: str, batches: str) -> None:
    started = time.perf_counter()
    dataset = fl.open(url, samples_per_shard=10_000)
    loader = fl.Loader(dataset, 256, shuffle=json.loads(shuffle), rank=517, world_size=1024)
    rows = sum(len(batch.index) for batch in itertools.islice(loader, json.loads(batches)))
    seconds = time.perf_counter() - started
    print(json.dumps([rows, seconds, megabytes(Path("/proc/self/status"), "VmHWM")]))


def billion(run: Run) -> list[Row]:
    """nginx answers for every shard with the same 10,000 records of Fashion-MNIST."""
    folder, images = run.folder, fashion("images")[16:]
    records = (framed(example(images[i * 784 : (i + 1) * 784], i % 10)) for i in range(10_000))
    (folder / "shard").write_bytes(b"".join(records))
    (port,) = servers.free_ports(1)
    site = f"""log_format sent $body_bytes_sent;
        server {{ listen {HOST}:{port}; root {folder}; try_files /shard =404;
            access_log sent sent; }}"""
    url = f"http://{HOST}:{port}/{{000000..099999}}.tfrecord"
    rows: list[Row] = []
    with servers.nginx(folder, port, site):
        for shuffle, batches in ("blocks", 1), (True, 1), (False, 1), ("blocks", None):
            (folder / "sent").write_text("")
            with tempfile.TemporaryDirectory() as cache:
                result = subprocess.check_output(
                    [sys.executable, __file__, url, json.dumps(shuffle), json.dumps(batches)],
                    env={**os.environ, "FEEDLINE_CACHE": cache},
                    text=True,
                )
            sent = list(map(int, (folder / "sent").read_text().split()))
            samples, seconds, peak = json.loads(result)
            rows.append(
                {
                    "`shuffle`": f"`{shuffle!r}`",
                    "Samples taken": samples,
                    "Seconds": seconds,
                    "Peak MB": peak,
                    "Requests": len(sent),
                    "MB fetched": sum(sent) / 1e6,
                }
            )
    return rows


if __name__ == "__main__":
    one_rank(*sys.argv[1:])
