"""Just enough of the Hugging Face hub's HTTP interface to serve one data set, on loopback."""

import hashlib
import json
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

REPO = "datasets/acme/corpus"


class FakeHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.commits, self.main, self.requests = {}, None, []
        self.gated, self.refusal = False, None  # a status for every download
        self.damaged = {}  # by path, what is served in place of the committed bytes

    def commit(self, files):
        self.main = hashlib.sha1(repr(files).encode()).hexdigest()
        self.commits[self.main] = files
        return self.main


def _entry(path, content):
    entry = {"type": "file", "path": path, "size": len(content), "oid": "0" * 40}
    if path.endswith(".parquet"):
        sha256 = hashlib.sha256(content).hexdigest()
        entry["lfs"] = {"oid": sha256, "size": len(content), "pointerSize": 130}
    return entry


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, status, body, headers=None):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body if self.command != "HEAD" else b"")

    def do_GET(self):
        path = unquote(urlsplit(self.path).path)
        self.server.requests.append(path)
        if path.endswith("/auth-check"):
            return self.reply(403, {}, {"X-Error-Code": "GatedRepo"})
        if "/resolve/" in path and self.server.refusal:
            return self.reply(self.server.refusal, {})
        route = re.fullmatch(rf"(?:/api)?/{REPO}(?:/([\w-]+)/([^/]+)/?(.*))?", path)
        if not route:
            return self.reply(404, {}, {"X-Error-Code": "RepoNotFound"})
        action, revision, inside = route.groups()
        commit = self.server.main if revision in (None, "main") else revision
        if (files := self.server.commits.get(commit)) is None:
            return self.reply(404, {}, {"X-Error-Code": "RevisionNotFound"})
        if action in (None, "revision"):
            return self.reply(200, {"id": REPO, "sha": commit, "gated": self.server.gated})
        if action == "paths-info":
            asked = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())["paths"]
            return self.reply(200, [_entry(name, files[name]) for name in asked if name in files])
        under = [_entry(*file) for file in files.items() if f"/{file[0]}".startswith(f"/{inside}")]
        if not under:
            return self.reply(404, {}, {"X-Error-Code": "EntryNotFound"})
        if action == "tree":
            at = int(parse_qs(urlsplit(self.path).query).get("cursor", ["0"])[0])
            more = {"Link": f'<{self.server.url}{path}?cursor={at + 2}>; rel="next"'}
            return self.reply(200, under[at : at + 2], more if under[at + 2 :] else {})
        content = self.server.damaged.get(inside, files[inside])
        if span := re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", "")):
            return self.reply(206, content[int(span[1]) : int(span[2]) + 1])
        return self.reply(200, content)

    do_HEAD = do_POST = do_GET
