"""What the takedown tests do to a corpus, and ask of a release."""

import json

import raycorpus
from raycorpus.config.load import load_config
from raycorpus.takedown.gc import find_garbage
from tests.support import by_id, chinese


def denied(release):
    rows = by_id(release).values()
    return {r["id"] for r in rows if any(reason["rule"] == "denied" for reason in r["reasons"])}


def kept_texts(release):
    return {row["text"] for row in release.sql("SELECT text FROM texts")}


def forget(corpus, **request):
    return raycorpus.forget(corpus.config(), **request)


def gc(corpus):
    garbage = find_garbage(load_config(corpus.config()))
    garbage.remove()
    return garbage.summary()


def numbered(texts):
    """Records whose ids are their row numbers."""
    return [{"id": row, "text": text} for row, text in enumerate(texts)]


def articles(count):
    return [chinese(f"article {i}", 220) for i in range(count)]


def deny_list(corpus):
    return corpus.folder / "test.deny.jsonl"


def lines(corpus):
    return list(map(json.loads, deny_list(corpus).read_text("utf-8").splitlines()))
