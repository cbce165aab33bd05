"""A proxy on loopback, in front of the S3 server, that counts requests and spoils chosen ones."""

import socket
import threading
from collections import Counter
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from enum import Enum, auto
from http.client import HTTPConnection, HTTPException
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

_SLOW_DOWN = b"<Error><Code>SlowDown</Code><Message>Too many requests.</Message></Error>"


class Fault(Enum):
    THROTTLE = auto()  # 503 SlowDown
    ERROR_IN_200 = auto()  # as Amazon S3 may answer a copy
    STALL = auto()  # no answer, until the client times out
    DROP = auto()  # the connection closes before the server has the request
    LOSE_REPLY = auto()  # the server acts, and the client never learns of it
    CUT_SHORT = auto()  # half of the body


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    range: str

    @property
    def kind(self) -> str:
        return "LIST" if "list-type=" in self.path else self.method

    @property
    def commits_a_task(self) -> bool:
        return self.method == "PUT" and "/cache/tasks/" in self.path

    @property
    def gathers_a_piece(self) -> bool:
        """Only the shuffle reads a cached file from its middle."""
        return "/cache/blobs/" in self.path and self.range[:8] not in ("", "bytes=0-")


def no_fault(request: Request) -> Fault | None:
    return None


class Proxy:
    def __init__(self, port: int, upstream: int) -> None:
        self.port, self.upstream = port, upstream
        self.decide: Callable[[Request], Fault | None] = no_fault
        self.requests: Counter[str] = Counter()
        self.faults: Counter[str] = Counter()
        self.lock = threading.Lock()
        self.connections: set[socket.socket] = set()

    def start(self) -> None:
        self._server = _Server(("127.0.0.1", self.port), _Handler)
        self._server.proxy = self
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def stop(self) -> None:
        self._server.shutdown()
        self._server.server_close()
        for connection in list(self.connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


class _Server(ThreadingHTTPServer):
    request_queue_size = 256
    proxy: Proxy


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Server

    def handle(self) -> None:
        self.server.proxy.connections.add(self.connection)
        self._upstream = HTTPConnection("127.0.0.1", self.server.proxy.upstream)
        with closing(self._upstream), suppress(OSError, HTTPException):
            super().handle()
        self.server.proxy.connections.discard(self.connection)

    def _relay(self) -> None:
        proxy = self.server.proxy
        size = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(size)
        request = Request(self.command, self.path, self.headers.get("Range", ""))
        fault = proxy.decide(request) if len(body) == size else Fault.DROP
        with proxy.lock:
            proxy.requests[request.kind] += 1
            proxy.faults.update([fault.name] if fault else [])
        self.close_connection = fault is not None
        if fault is Fault.STALL:
            self.rfile.read(1)
        elif fault in (Fault.THROTTLE, Fault.ERROR_IN_200):
            headers = [("Content-Length", str(len(_SLOW_DOWN))), ("Connection", "close")]
            self._reply(503 if fault is Fault.THROTTLE else 200, headers, _SLOW_DOWN)
        elif fault is not Fault.DROP:
            self._upstream.request(self.command, self.path, body, dict(self.headers))
            reply = self._upstream.getresponse()
            data = reply.read()
            headers = [pair for pair in reply.getheaders() if pair[0] != "Transfer-Encoding"]
            if reply.getheader("Transfer-Encoding"):
                headers.append(("Content-Length", str(len(data))))
            if fault is not Fault.LOSE_REPLY:
                self._reply(reply.status, headers, data[: len(data) // 2] if fault else data)

    def _reply(self, status: int, headers: list[tuple[str, str]], data: bytes) -> None:
        self.send_response_only(status)
        for name, value in headers:
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)

    def log_message(self, format: str, *args: Any) -> None:
        pass

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = _relay
