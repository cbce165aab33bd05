import errno
import json
import threading

import fsspec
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
        faults = iter([fault] * 12)
        proxy.decide = lambda _: next(faults, None)
        return request()

    spoiled(lambda: store.pipe_file(f"{s3}/a/b", data))
    assert spoiled(lambda: store.cat_file(f"{s3}/a/b")) == data
    assert spoiled(lambda: store.ls(f"{s3}/a")) == [f"{s3[5:]}/a/b"]
    assert proxy.faults[fault.name] >= 24


def test_an_error_in_a_successful_reply_is_retried(s3, proxy):
    store, faults = connect(), iter([Fault.ERROR_IN_200])
    store.pipe_file(f"{s3}/a", b"data")
    proxy.decide = lambda request: next(faults, None) if request.method == "PUT" else None
    store.cp_file(f"{s3}/a", f"{s3}/b")
    assert store.cat_file(f"{s3}/b") == b"data" and proxy.faults


def test_a_restart_is_waited_out(s3, proxy):
    store = connect()
    store.pipe_file(f"{s3}/a", b"kept")
    proxy.stop()
    threading.Timer(0.5, proxy.start).start()
    assert store.cat_file(f"{s3}/a") == b"kept"


@pytest.mark.parametrize(
    ("fault", "cause"), [(Fault.THROTTLE, "HTTP 503 SlowDown"), (Fault.CUT_SHORT, "Payload")]
)
def test_an_endless_fault_ends_in_a_message(s3, proxy, monkeypatch, fault, cause):
    connect().pipe_file(f"{s3}/a", b"data")
    monkeypatch.setenv("RAYCORPUS_S3_RETRY_SECONDS", "0.1")
    proxy.decide = lambda _: fault
    with pytest.raises(OSError, match=cause) as raised:
        connect().cat_file(f"{s3}/a")
    assert raised.value.errno == errno.EIO


def test_a_server_that_never_answers_as_s3_is_given_up_on_early(s3, proxy, monkeypatch):
    monkeypatch.setattr("raycorpus.s3._retries.server_exists", False)
    monkeypatch.setattr("raycorpus.s3._retries.gave_up", False)
    monkeypatch.setattr("raycorpus.s3._FIRST_CONTACT_SECONDS", 0)
    proxy.decide = lambda _: Fault.ERROR_IN_200
    with pytest.raises(OSError, match="AWS_ENDPOINT_URL"):
        connect().ls(f"{s3}/a")
    assert proxy.requests == {"LIST": 1}


def test_a_read_costs_one_request(s3, proxy):
    store = connect()
    store.pipe_file(f"{s3}/a", b"data")
    store.cat_file(f"{s3}/a")
    with pytest.raises(FileNotFoundError):
        store.cat_file(f"{s3}/missing")
    assert proxy.requests == {"PUT": 1, "GET": 2}


def test_a_shard_is_one_put(s3, proxy):
    connect().pipe_file(f"{s3}/shard", bytes(101 << 20))
    assert proxy.requests == {"PUT": 1}


@pytest.mark.parametrize(
    ("change", "advice"),
    [
        ({"AWS_PROFILE": "mistyped"}, "mistyped"),
        ({"AWS_SECRET_ACCESS_KEY": ""}, "AWS_SECRET_ACCESS_KEY"),
        ({"AWS_SESSION_TOKEN": "lapsed"}, "have not expired"),
        ({"AWS_ENDPOINT_URL": "127.0.0.1:9000"}, "Invalid endpoint"),
    ],
)
def test_a_wrong_setting_is_an_oserror_that_names_the_url(s3, monkeypatch, change, advice):
    for name, value in change.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(OSError, match=advice) as raised:
        connect().exists(f"{s3}/a")
    assert raised.value.filename == f"{s3}/a"


def test_a_file_that_changes_under_a_reader_is_an_error(s3):
    store = connect()
    store.pipe_file(f"{s3}/a", b"old")
    with store.open(f"{s3}/a") as stream, pytest.raises(OSError, match="changed while"):
        store.pipe_file(f"{s3}/a", b"new")
        stream.read()


def test_a_public_bucket_needs_no_credentials(s3, monkeypatch):
    owner, bucket = connect(), s3.removeprefix("s3://")
    owner.pipe_file(f"{s3}/a", b"public")
    grant = {"Effect": "Allow", "Principal": "*", "Action": "s3:GetObject"}
    statement = grant | {"Resource": f"arn:aws:s3:::{bucket}/*"}
    policy = json.dumps({"Version": "2012-10-17", "Statement": [statement]})
    owner.call_s3("put_bucket_policy", Bucket=bucket, Policy=policy)
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.setenv("FSSPEC_S3_ANON", "true")
    monkeypatch.setitem(fsspec.config.conf, "s3", {})
    fsspec.config.set_conf_env(fsspec.config.conf)  # as importing fsspec does
    assert connect().cat_file(f"{s3}/a") == b"public"
