"""Lists that raycorpus 0.1.0 wrote for the steps that each test repeats. Never regenerate them."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import raycorpus
from tests.support import chinese, run_cli
from tests.takedown.steps import articles, denied, deny_list, forget, gc, kept_texts, numbered

LISTS = Path(__file__).with_name("lists_of_0_1_0")
TEXTS = articles(12)


def install(corpus, name, lines=None):
    stored = (LISTS / f"{name}.jsonl").read_bytes().splitlines(keepends=True)
    deny_list(corpus).write_bytes(data := b"".join(stored[:lines]))
    return data


def test_the_same_texts_are_denied_although_masks_and_sketches_differ(corpus):
    traditional = "這個軟件的開發團隊發現，網絡連接斷開時，數據會丟失，請大家盡快備份並聯繫我們。"
    listed = ["y = x@self.weight + b", "請電 0912-345678 王", "DNS 8.8.8.8", traditional + "完"]
    book = chinese("b", 300) + " y = x@self.weight " * 8 + chinese("c", 1000)
    corpus.add("b", numbered([*listed, "y = x@self.bias - d e f"]))
    corpus.add("s", [{"id": "book", "text": book}], segment={"max_chars": 300})
    install(corpus, "masks")
    release = corpus.build()
    assert {id for id in denied(release) if id.startswith("b")} == {f"b:{i}" for i in range(4)}
    # The listed segment was cut from a text whose eight masks made it shorter.
    start, end = (
        int(n) + 8 * 6 for n in re.findall(r"@(\d+)-(\d+)", deny_list(corpus).read_text())[0]
    )
    spans = release.sql("FROM ledger SELECT id, segment_start AS s, segment_end AS e WHERE s >= 0")
    overlapping = {span["id"] for span in spans if span["s"] < end and span["e"] > start}
    assert {id for id in denied(release) if id.startswith("s")} == overlapping != set()


def test_repair_undoes_what_gc_added_after_a_row_was_removed(corpus, caplog):
    child = {"id": "k2", "text": chinese("kid 2")}
    corpus.add("a", numbered(TEXTS))
    corpus.add("b", [child | {"parent_ids": ["a:2"]}])
    corpus.build()
    install(corpus, "removed", 3)
    corpus.add("a", numbered(TEXTS[:2] + TEXTS[3:]))
    corpus.add("b", [child, {"id": "k9", "text": chinese("kid 9"), "parent_ids": ["a:8"]}])
    corpus.build()
    swollen = install(corpus, "removed")
    assert len(kept_texts(corpus.build())) == 2
    assert "--repair" in caplog.text and "--repair" in gc(corpus)["warnings"][0]
    result = forget(corpus, repair=True)
    assert Path(result["backup"]).read_bytes() == swollen and len(result["lifted"]) == 10
    assert forget(corpus, repair=True)["backup"] is None and not gc(corpus)["warnings"]
    corpus.add("a", numbered(TEXTS))
    assert denied(corpus.build()) == {"a:2", "b:k2"}


def test_repair_asks_where_the_id_had_already_named_two_texts(corpus):
    for texts in (TEXTS, [chinese("first"), *TEXTS]):
        corpus.add("a", numbered(texts))
        corpus.build()
    swollen = install(corpus, "inserted")
    refused = run_cli("forget", corpus.config(), "--repair")
    assert refused.returncode == 1 and deny_list(corpus).read_bytes() == swollen
    repaired = run_cli(*shlex.split(re.findall(r"(?m)^ +raycorpus (.*)", refused.stderr)[0]))
    assert TEXTS[4][:20] in repaired.stdout and TEXTS[5][:20] not in repaired.stdout
    assert denied(corpus.build()) == {"a:6"}


def test_repair_frees_the_articles_behind_a_shared_notice(corpus):
    for texts in ([chinese("not found", 40)] * 4, TEXTS[:4]):
        corpus.add("a", [r | {"url": f"https://a.example/{r['id']}"} for r in numbered(texts)])
        corpus.build()
    install(corpus, "notice")
    forget(corpus, repair=True)
    assert denied(corpus.build()) == {"a:1"}


def test_a_release_of_format_1_serves_forget(shared_ray, tmp_path):
    folder = Path(shutil.copytree(LISTS.parent.parent / "format_1", tmp_path / "project"))
    shutil.copytree(folder / "release", folder / "work/releases/v1")
    record = json.loads((folder / "data/notes.jsonl").read_text("utf-8").splitlines()[0])
    result = raycorpus.forget(folder / "corpus.yaml", id=f"notes:{record['id']}")
    reached = {record["id"] for record in result["releases"][0]["records"]}
    assert "crawl:copy" in reached and not result["texts_not_found"]
    assert reached < denied(raycorpus.build(folder / "corpus.yaml"))


def test_old_ids_with_passwords_reach_no_ledger_and_survive_a_repair(corpus, caplog):
    data = install(corpus, "masks").decode()
    for old in ("code", "dns"):
        data = data.replace(f'"a:{old}"', f'"a:https://bob:hunter2{old}@h.example/"')
    deny_list(corpus).write_text(data)
    corpus.add("b", numbered(["y = x@self.weight + b", "DNS 8.8.8.8", TEXTS[0]]))
    assert not forget(corpus, repair=True)["lifted"]
    release = corpus.build()
    assert denied(release) == {"b:0", "b:1"} and "--repair" not in caplog.text
    assert "hunter2" not in str(release.ledger().to_pylist())


def test_an_old_ledgers_id_with_a_password_is_forgotten_and_never_shown(tmp_path):
    folder = Path(shutil.copytree(LISTS.parent.parent / "format_1", tmp_path / "project"))
    release = shutil.copytree(folder / "release", folder / "work/releases/v1")
    ledger, url = next(release.glob("ledger/notes-*")), "https://bob:hunter2pw@h.example/page"
    rows = (table := pq.read_table(ledger)).to_pylist()
    rows[0] |= {"id": f"notes:{url}", "record_id": url}
    pq.write_table(pa.Table.from_pylist(rows, table.schema), ledger)
    with pytest.raises(raycorpus.UserError, match="The nearest is") as refusal:
        raycorpus.forget(folder / "corpus.yaml", id=f"notes:{url}s")
    result = raycorpus.forget(folder / "corpus.yaml", id=f"notes:{url}")
    assert "crawl:copy" in {record["id"] for record in result["releases"][0]["records"]}
    assert "hunter2" not in str([refusal.value, result, Path(result["deny_list"]).read_text()])
