"""What a record's URL, provenance, carried fields and id hold must not leak into a release."""

import json
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from tests.support import by_id, chinese, documents

URL = "https://li:Tr0ub4dor@a.cn/p/13812345678?to=wang%40163.com&token=k3J9x2Lq"
RELEASED_URL = "https://li:[PASSWORD]@a.cn/p/13812345678?to={}&token=[API_TOKEN]"
PLAIN_URL = "http://61.135.169.4/p/13812345678?id=7"


def everything_in(release):
    files = [file for file in Path(release.path).rglob("*") if file.is_file()]
    tables = (str(pq.read_table(f).to_pylist()) for f in files if f.suffix == ".parquet")
    return "".join([*tables, *(f.read_bytes().decode(errors="replace") for f in files)])


@pytest.mark.parametrize(("pii", "address"), [("mask", "[EMAIL]"), ("keep", "wang%40163.com")])
def test_a_release_holds_no_secret_of_a_url_yet_finds_the_record_by_it(corpus, pii, address):
    records = [
        {"id": "a", "text": chinese(1), "url": URL, "note": f"见 {URL}", "source": {"from": URL}},
        {"id": "b", "text": chinese(2), "url": PLAIN_URL},
        {"id": "c", "text": chinese(3), "url": "https://b.cn/?token=blocked1"},
        json.dumps({"url": URL, "text": "cut off"}).encode()[:-2],
    ]
    corpus.add("web", [*records, *documents(3)], fields={"carry": {"note": "note"}})
    filters = {"preset": "none", "block_urls": ["b.cn/?token=blocked1"]}
    release = corpus.build(clean={"pii": pii}, filters=filters)

    ledger, url = by_id(release), RELEASED_URL.format(address)
    assert (ledger["web:a"]["url"], ledger["web:a"]["note"]) == (url, f"见 {url}")
    assert json.loads(ledger["web:a"]["provenance"]) == {"source": {"from": url}}
    assert ledger["web:b"]["url"] == PLAIN_URL
    assert [reason["rule"] for reason in ledger["web:c"]["reasons"]] == ["blocked_url"]
    assert release.explain(URL)["id"] == "web:a"
    content = everything_in(release)
    assert "Tr0ub4dor" not in content
    assert "k3J9x2Lq" not in content
    assert ("163.com" in content) == (pii == "keep")


def test_an_id_that_is_a_url_loses_its_credentials_and_keeps_its_children(corpus):
    parent = "https://li:Tr0ub4dor@a.cn/p?token=k3J9x2Lq"
    records = [
        {"id": parent, "text": chinese(1), "group_id": parent},
        {"id": "wang@163.com", "text": chinese(2), "parent_ids": [parent]},
    ]
    corpus.add("web", [*records, *documents(3)])
    release = corpus.build()

    released = "web:https://li:[PASSWORD]@a.cn/p?token=[API_TOKEN]"
    assert by_id(release)["web:wang@163.com"]["parent_ids"] == [released]
    assert release.explain(f"web:{parent}")["id"] == released
    content = everything_in(release)
    assert "Tr0ub4dor" not in content
    assert "k3J9x2Lq" not in content
