"""The Hugging Face Hub on loopback: it pages, redirects to signed addresses, and limits rates."""

import hashlib
import json
import math
import time
from urllib.parse import parse_qs, quote, unquote, urlsplit

from proxy import Proxy

COMMIT = "c0ffee" * 6 + "abcd"
PAGE = 4


class Hub:
    """Serves `folder` as the dataset owner/name. Files of over 1 kB lie on a second host."""

    def __init__(self, folder):
        self.folder = folder
        self.token = None
        self.revisions = {"main", COMMIT}
        # Raising it makes all signed addresses expire.
        self.generation = 0
        self.resolves_per_second = math.inf
        self.resolved = []
        self._window = (0, 0)
        self.site, self.files = Proxy(None), Proxy(None)
        self.site.spoil, self.files.spoil = self._answer, self._send_signed

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.site.__exit__()
        self.files.__exit__()

    def _answer(self, request):
        url = urlsplit(request.path)
        if self.token and request.headers.get("Authorization") != f"Bearer {self.token}":
            return 401
        repository, kind, revision, *rest = unquote_parts(url.path.removeprefix("/api"))
        name = "/".join(rest)
        if repository != "owner/name" or revision not in self.revisions:
            return 404
        if kind == "tree":
            return self._list(name, url)
        return self._resolve(name, request) if (self.folder / name).is_file() else 404

    def _list(self, name, url):
        if not (self.folder / name).is_dir():
            return 404
        start = int(parse_qs(url.query).get("cursor", [0])[0])
        paths = sorted((self.folder / name).rglob("*"))
        entries = [
            {"path": str(path.relative_to(self.folder)), "type": "directory", "size": 0}
            | (
                {"type": "file", "size": path.stat().st_size, "oid": etag(path)}
                if path.is_file()
                else {}
            )
            for path in paths[start : start + PAGE]
        ]
        link = f'<{self.site.url}{url.path}?recursive=true&cursor={start + PAGE}>; rel="next"'
        return (
            200,
            {"Link": link} if start + PAGE < len(paths) else {},
            json.dumps(entries).encode(),
        )

    def _resolve(self, name, request):
        began, count = self._window if request.time < self._window[0] + 1 else (time.monotonic(), 0)
        if count >= self.resolves_per_second:
            return 429, {"RateLimit": '"resolvers";r=0;t=1'}, b""
        self._window = (began, count + 1)
        self.resolved.append(name)
        path = self.folder / name
        headers = {"X-Repo-Commit": COMMIT, "X-Linked-Etag": f'"{etag(path)}"'}
        if path.stat().st_size <= 1000:
            status, own, body = send(path, request)
            return status, own | {"X-Repo-Commit": COMMIT}, body
        signed = f"{self.generation}{request.headers.get('Range', '')}"
        return (
            302,
            headers | {"Location": f"{self.files.url}/{quote(name)}?Signature={signed}"},
            b"",
        )

    def _send_signed(self, request):
        path, _, signed = request.path.partition("?Signature=")
        if signed not in (f"{self.generation}", f"{self.generation}{request.headers.get('Range')}"):
            return 403
        return send(self.folder / unquote(path[1:]), request)


def unquote_parts(path):
    _, _, owner, name, *rest = path.split("/")
    return [f"{owner}/{name}", *map(unquote, rest)]


def etag(path):
    return hashlib.sha256(f"{path} {path.stat().st_mtime_ns}".encode()).hexdigest()


def send(path, request):
    size = path.stat().st_size
    headers = {"ETag": f'"served-{etag(path)}"'}
    if "Range" not in request.headers:
        return 200, headers, path.read_bytes()
    first, last = request.range[0], min(request.range[-1], size - 1)
    with path.open("rb") as file:
        file.seek(first)
        body = file.read(last + 1 - first)
    return 206, headers | {"Content-Range": f"bytes {first}-{last}/{size}"}, body
