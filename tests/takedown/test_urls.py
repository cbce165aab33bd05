import json
import shutil

import pytest

from raycorpus import UserError
from tests.support import by_id, chinese
from tests.takedown.steps import denied, deny_list, forget, gc, kept_texts, lines

URLS = [f"https://a.example/page?token=s3cr3t{i}0123456789abcdef" for i in range(2)]
URLS.append("https://reader:hunter2secret@b.example/page")


@pytest.mark.parametrize("has_cache", [True, False])
def test_a_url_with_a_secret_is_forgotten_raw_or_masked(corpus, has_cache):
    def crawl(seed):
        records = [{"id": i, "text": chinese(f"{seed}{i}"), "url": u} for i, u in enumerate(URLS)]
        corpus.add("a", records)
        return corpus.build()

    shown = crawl("first").ledger(["url"])["url"].to_pylist()
    if not has_cache:
        shutil.rmtree(corpus.folder / "work/cache")
    if shown[0] == shown[1]:
        with pytest.raises(UserError, match="2 addresses are masked"):
            forget(corpus, url=shown[0])
    result = forget(corpus, url=[URLS[0], shown[2]])
    assert [record["id"] for record in result["releases"][0]["records"]] == ["a:0", "a:2"]
    assert not result["unmatched_urls"]
    assert not any(secret in deny_list(corpus).read_text() for secret in ("s3cr3t", "hunter2"))
    assert denied(crawl("second")) == {"a:0", "a:2"}


def test_an_id_that_is_a_url_loses_its_password_in_the_list(corpus):
    corpus.add("a", [{"id": url, "text": chinese(url)} for url in URLS[1:]])
    corpus.build()
    forget(corpus, id=f"a:{URLS[2]}")
    assert "hunter2" not in deny_list(corpus).read_text()
    assert [id.partition("@")[2] for id in denied(corpus.build())] == ["b.example/page"]


SIGNED = "https://h.example/page?access_token={}81kkQp0a7Lm3Vt"


def test_an_id_with_a_token_names_only_its_own_record_or_segment(corpus):
    first, second, unknown, book, written = map(SIGNED.format, ("Aa", "Bb", "Cc", "Dd", "Ee"))
    corpus.add("a", [{"id": url, "text": chinese(url)} for url in (first, second)])
    corpus.add("b", [{"id": book, "text": chinese("book", 600)}], segment={"max_chars": 300})
    corpus.add("c", [{"id": written, "text": chinese("written")}])
    ledger = by_id(corpus.build())
    segment = next(id for id, row in ledger.items() if row["segment_start"])
    with pytest.raises(UserError, match="No release has a record") as refusal:
        forget(corpus, id=f"a:{unknown}")
    deny_list(corpus).write_text(json.dumps({"id": f"c:{written}"}))
    result = forget(corpus, id=[f"a:{second}", f"b:{book}@{segment.rpartition('@')[2]}"])
    summary = gc(corpus)
    assert "81kk" not in str([refusal.value, result, summary, lines(corpus)[1:]])
    release = corpus.build()
    assert sorted(id[0] for id in denied(release)) == ["a", "b", "c"]
    assert segment in denied(release) and chinese(first) in kept_texts(release)
