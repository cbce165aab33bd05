import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import raycorpus
from raycorpus.release.pages.histogram import WIDTH, Histogram
from tests.release.story import HOSTILE, LONG, SECRET, limited
from tests.support import by_id, chinese, data_files, documents


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    names = ("chromium", "chromium-browser", "google-chrome")
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("no Chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


def open_page(browser, file):
    """Opens a page, and checks that it is inert, whole and fits a phone."""
    page, events = browser.new_page(viewport={"width": 390, "height": 800}), []
    page.on("request", lambda request: events.append(request.url))
    page.on("console", lambda message: events.append(message.text))
    page.goto(Path(file).as_uri())
    assert events == [Path(file).as_uri()]
    assert page.locator("script, img, a:not([href^='#'])").count() == 0
    for link in page.locator("a").all():
        assert page.locator(link.get_attribute("href")).count() == 1
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert "\u202e" not in page.inner_text("body")
    assert "Not measured" in page.inner_text("#training")
    return page


def cells(page, section, name):
    row = page.locator(f"#{section} tr", has=page.locator("td:first-child", has_text=name)).first
    return [text.strip() for text in row.locator("td").all_inner_texts()]


def test_the_report_accounts_for_the_ledger(browser, stricter):
    page, ledger = open_page(browser, stricter.url("report.html")), by_id(stricter).values()
    statuses = [row["status"] for row in ledger]
    for label in ("Quarantined", "Rejected"):
        assert cells(page, "accounting", label)[1] == f"−{statuses.count(label.lower())}"
    tokens = sum(row["tokens"] or 0 for row in ledger)
    assert cells(page, "accounting", f"Kept, as {tokens:,}")[1] == str(statuses.count("kept"))
    web = [row for row in ledger if row["source"] == "web" and row["status"] == "kept"]
    for place, split in enumerate(("train", "validation", "test")):
        groups = [row["group_id"] for row in web if row["split"] == split]
        shown = cells(page, "splits", "web")[1 + 2 * place :][:2]
        assert shown == [str(len(groups)), str(len(set(groups)))]
    assert cells(page, "composition", "zh")[2:4] == [
        str(sum(row["language"] == "zh" for row in ledger)),
        str(statuses.count("kept")),
    ]
    assert cells(page, "groups", by_id(stricter)["web:long"]["group_id"][:8])[4:6] == ["3", "2"]
    assert "name a parent that is in no source" in page.inner_text("#checks")


def test_a_limit_has_its_histogram_and_examples_from_both_sides(browser, stricter):
    signal = open_page(browser, stricter.url("report.html")).locator("#limits .signal")
    assert sorted(signal.locator("text.limit").all_text_contents()) == ["100", "440"]
    assert "Failed by 4 of" in signal.inner_text()
    rejected, kept = signal.locator("> div").all_inner_texts()
    assert all(text in rejected for text in (LONG[:100], SECRET, HOSTILE[:40]))
    assert "web:short" in kept


def test_the_comparison_shows_causes_examples_and_tokens(browser, first, stricter, tmp_path):
    found = first.diff(stricter, html=tmp_path / "diff.html")
    page = open_page(browser, tmp_path / "diff.html")
    assert cells(page, "differences", "filters") == ["filters", "limits.chars.min", "50", "100"]
    assert cells(page, "records", "duplicate to kept")[1:] == ["filters, knock-on", "1"]
    assert cells(page, "tokens", "all")[3] == f"−{-found['tokens']['total']['change']:,}"
    assert all(text in page.inner_text("#records") for text in (LONG[:100], HOSTILE[:40]))


def test_denied_text_is_in_no_excerpt(story, first, tmp_path):
    (tmp_path / "deny.jsonl").write_text('{"id": "web:secret"}')
    denied = story.build(deny=str(tmp_path / "deny.jsonl"), **limited({"min": 100}))
    found = first.diff(denied, html=tmp_path / "forward.html")
    denied.diff(first, html=tmp_path / "backward.html")
    for page in (denied.url("report.html"), *tmp_path.glob("*.html")):
        assert SECRET[:10] not in Path(page).read_text("utf-8")
    assert denied.explain("web:secret")["excerpt"] is None
    heir = next(e for row in found["summary"] for e in row["examples"] if e["knock_on"])
    assert (heir["id"], heir["cause"], heir["via"]) == ("rewrites:heir", "deny", "web:secret")


def test_text_that_may_not_be_published_is_not_quoted(corpus):
    texts = {name: chinese(name, 20) for name in ("short", "unlicensed", "blocked")}
    corpus.add("closed", [{"text": texts["unlicensed"]}], license="proprietary")
    blocked = {"text": texts["blocked"], "url": "https://blocked.example/"}
    corpus.add("open", [{"text": texts["short"]}, blocked, *documents(2)], license="MIT")
    rules = {"licenses": ["MIT"], "block_urls": ["blocked.example"]}
    release = corpus.build(filters=limited({"min": 50})["filters"] | rules)
    report = Path(release.url("report.html")).read_text("utf-8")
    assert [name for name, text in texts.items() if text in report] == ["short"]


def test_a_release_with_nothing_in_it_has_its_pages(browser, corpus, tmp_path):
    corpus.add("empty", b"")
    release = corpus.build()
    assert "has no records" in open_page(browser, release.url("report.html")).inner_text("#checks")
    assert release.diff(release, html=tmp_path / "diff.html")["changed"] == 0


def rebuilt_by_its_card(release, monkeypatch, earlier=""):
    """The recipe's own words, but with the build on the tests' Ray."""
    card = Path(release.url("README.md")).read_text("utf-8")
    recipe = re.findall(r"```sh\n(.*?)```", card, re.DOTALL)[-1]
    preparation, _, build = recipe.partition("raycorpus build")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    monkeypatch.chdir(Path(release.path).parents[2])
    given = {"PATH": path, "RELEASE": release.path, "EARLIER": earlier}
    subprocess.run(["sh", "-ec", preparation], env=given, check=True)
    rebuilt = raycorpus.build(build.split()[0], overrides=re.findall(r"--set (\S+)", build))
    assert rebuilt.path != release.path
    return rebuilt


def test_the_data_card_rebuilds_a_release_that_inherited_its_splits(corpus, monkeypatch):
    corpus.add("a", documents(30))
    earlier = corpus.build()
    corpus.add("a", documents(20))
    later = corpus.build(split={"salt": "other"})
    assert data_files(rebuilt_by_its_card(later, monkeypatch, earlier.path)) == data_files(later)


def test_the_data_card_says_what_works(first, monkeypatch):
    card = Path(first.url("README.md")).read_text("utf-8")
    assert "<script>" not in card
    assert card.count("it exists only locally") == 2
    assert re.search(r"^\| CC0-1.0 \| rewrites \| 5 \|", card, re.MULTILINE)
    for example in re.findall(r"```python\n(.*?)```", card, re.DOTALL):
        exec(example.replace("batch_size=8", "batch_size=1"), {"RELEASE": first.path})

    rebuilt = rebuilt_by_its_card(first, monkeypatch)
    assert data_files(rebuilt) == data_files(first)
    assert first.diff(rebuilt)["causes"] == []


@given(st.lists(st.integers(-50, 10**9), min_size=1), st.sampled_from([1, 1e-4]))
def test_a_histogram_counts_each_value_under_its_place(numbers, scale):
    values = np.array(numbers, float) * scale
    histogram = Histogram(values.min(), values.max(), scale == 1)
    histogram.add(np.append(values, np.nan), np.arange(len(values) + 1) == 0)
    assert (histogram.everything.sum(), histogram.kept.sum()) == (len(values), 1)
    width, place = WIDTH / len(histogram.kept), histogram.kept.argmax()
    assert place * width - 0.1 <= histogram.x(values[0]) <= (place + 1) * width + 0.1
    assert all(0 <= x <= WIDTH for x, _ in histogram.ticks())
