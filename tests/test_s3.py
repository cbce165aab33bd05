import errno
import threading

import pytest

from cluster.rehearsal.minio import free_port
from cluster.rehearsal.proxy import Fault, Proxy
from raycorpus.s3 import connect


@pytest.fixture
def proxy(minio, monkeypatch):
    proxy = Proxy(free_port(), minio.port)
    proxy.start()
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{proxy.port}")
    monkeypatch.setattr("raycorpus.s3._LONGEST_PAUSE", 0.02)
    yield proxy
    proxy.stop()


@pytest.mark.parametrize("fault", [Fault.THROTTLE, Fault.DROP, Fault.LOSE_REPLY, Fault.CUT_SHORT])
def test_every_kind_of_request_outlasts_a_fault(s3, proxy, fault):
    store, data = connect(), bytes(range(256)) * 100

    def spoiled(request):
        faults = iter([fault] * (2 if fault is Fault.CUT_SHORT else 12))
        proxy.decide = lambda _: next(faults, None)
        return request()

    spoiled(lambda: store.pipe_file(f"{s3}/a/b", data))
    assert spoiled(lambda: store.cat_file(f"{s3}/a/b")) == data
    assert spoiled(lambda: store.ls(f"{s3}/a")) == [f"{s3[5:]}/a/b"]
    assert proxy.faults[fault.name] >= 5


def test_a_restart_is_waited_out(s3, proxy):
    store = connect()
    store.pipe_file(f"{s3}/a", b"kept")
    proxy.stop()
    threading.Timer(0.5, proxy.start).start()
    assert store.cat_file(f"{s3}/a") == b"kept"


def test_endless_throttling_ends_in_a_message(s3, proxy, monkeypatch):
    monkeypatch.setenv("RAYCORPUS_S3_RETRY_SECONDS", "0.1")
    proxy.decide = lambda _: Fault.THROTTLE
    with pytest.raises(OSError, match="HTTP 503 SlowDown") as raised:
        connect().cat_file(f"{s3}/a")
    assert raised.value.errno == errno.EIO


def test_a_read_costs_one_request(s3, proxy):
    store = connect()
    store.pipe_file(f"{s3}/a", b"data")
    store.cat_file(f"{s3}/a")
    with pytest.raises(FileNotFoundError):
        store.cat_file(f"{s3}/missing")
    assert proxy.requests == {"PUT": 1, "GET": 2}
