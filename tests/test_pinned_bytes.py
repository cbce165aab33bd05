"""Only the bytes that were pinned reach the cache."""

import os
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

import raycorpus
from raycorpus import UserError, files
from tests.sources.samples import as_jsonl
from tests.support import by_id, chinese, documents


def exam(seed):
    return as_jsonl([{"question": chinese(seed)}]).encode()


@pytest.fixture
def served(tmp_path):
    """A web server's URL for `tmp_path`."""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("place", ["disk", "s3", "web"])
def test_an_evaluation_file_edited_during_a_build_is_not_cached(corpus, request, place):
    url = path = f"{request.getfixturevalue('s3') if place == 's3' else corpus.folder}/exam.jsonl"
    if place == "web":
        url = f"{request.getfixturevalue('served')}/exam.jsonl"

    def write(seed):
        files.write(path, exam(seed))
        if place != "s3":
            os.utime(path, (0, 0))

    write("d0")
    corpus.add("a", documents(2))
    config = corpus.config(decontaminate=[{"name": "exam", "path": url, "fields": ["question"]}])
    with pytest.raises(UserError, match=r"exam\.jsonl.* changed during the build"):
        raycorpus.build(config, progress=lambda stage, *_: stage == "read" and write("d1"))
    write("d0")
    statuses = {id: row["status"] for id, row in by_id(raycorpus.build(config)).items()}
    assert statuses == {"a:d0": "rejected", "a:d1": "kept"}
