"""The calls that only Linux has stay in one layer, and URLs stay out of the formats."""

import re

from programs import ROOT

LINUX_ONLY = (
    r"<linux/|<liburing|\b(io_uring_\w+|statx|statfs|posix_fadvise|madvise|mincore|syscall|epoll_\w+"
    r"|eventfd|sched_\w+affinity|pthread_\w+_np)\(|\b(O_DIRECT|O_NOATIME|RUSAGE_THREAD|st_[mc]tim)\b"
)


def files_with(pattern, *folders):
    return {
        path.relative_to(ROOT)
        for folder in folders
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".h", ".cc", ".cu") and re.search(pattern, path.read_text())
    }


def test_only_the_platform_layer_needs_linux():
    found = files_with(LINUX_ONLY, "src", "modules", "bindings", "cli")
    assert {str(path.parent) for path in found} == {"src/platform"}


def test_no_format_tells_a_url_from_a_path():
    assert files_with(r"storage/(url\.h|remote/)|\bis_(url|s3|http)\(", "src/formats") == set()
