import gzip
import os
import signal
import time
import zlib

import pytest

from raycorpus.cpu_time import cpu_seconds
from raycorpus.errors import UserError
from raycorpus.sources import extractors
from tests.sources.samples import SIMPLIFIED, TRADITIONAL, http, outcomes, page, parsed, warc_record

ARTICLE = SIMPLIFIED * 8 + "朱镕基"
RUSSIAN = "Сегодня хорошая погода, и мы идём гулять в парк. " * 8 + "Конец."
PAGE = page(ARTICLE).encode()
FAST = {"extractor": "resiliparse"}


@pytest.mark.parametrize("extractor", ["trafilatura", "resiliparse"])
def test_the_main_text_is_kept_and_the_extractor_named(tmp_path, extractor):
    for content in (
        PAGE,
        b'<?xml version="1.0" encoding="utf-8"?>' + PAGE,
        PAGE[PAGE.find(b"<p>") :],
    ):
        found = parsed(tmp_path, "a.html", content, html={"extractor": extractor})
        assert outcomes(found) == [ARTICLE]
        assert found[1]["source"]["extractor"].startswith(f"{extractor} 2.")


@pytest.mark.parametrize(
    ("text", "encoding", "declared"),
    [
        (ARTICLE, "gbk", "gb2312"),
        (ARTICLE, "gbk", "iso-8859-1"),
        (ARTICLE, "gbk", "utf-8"),
        (ARTICLE, "gbk", "no-such-thing"),
        (ARTICLE, "utf-8", "gb2312"),
        (ARTICLE, "utf-16", "utf-8"),
        (TRADITIONAL * 8, "big5", ""),
        (RUSSIAN, "cp1251", "windows-1251"),
        ("Łódź is a city. " * 20 + "End.", "iso-8859-2", "iso-8859-2"),
    ],
    ids=lambda value: value[:12],
)
def test_a_page_is_decoded_whatever_it_declares(tmp_path, text, encoding, declared):
    content = page(text, f'<meta charset="{declared}">').encode(encoding, "xmlcharrefreplace")
    assert outcomes(parsed(tmp_path, "a.htm", content)) == [text]


def test_a_stray_byte_is_borne_but_mojibake_is_not(tmp_path):
    def cut_title(head):
        return page(ARTICLE, head + "<title>@</title>").encode("gbk").replace(b"@", b"\xb0")

    assert outcomes(parsed(tmp_path, "a.html", cut_title('<meta charset="gbk">'))) == [ARTICLE]
    assert outcomes(parsed(tmp_path, "a.html", cut_title(""), encoding="ascii")) == ["bad_encoding"]


def test_a_page_that_stalls_or_yields_nothing_costs_no_other(tmp_path):
    bodies = [PAGE, b"<div>" * 400_000, b"<html><body></body></html>", PAGE]
    archive = b"".join(warc_record(http(body)) for body in bodies)
    found = parsed(tmp_path, "a.warc", archive, html=FAST | {"max_seconds": 0.3})
    assert outcomes(found) == [ARTICLE, "extractor_stalled", "no_main_text", ARTICLE]
    assert found[2].known["url"] == "http://example.org/"


def test_the_extractors_time_is_counted(tmp_path):
    before = cpu_seconds() - time.process_time()
    parsed(tmp_path, "a.html", b"<div>" * 400_000, html=FAST | {"max_seconds": 0.05})
    parsed(tmp_path, "a.html", PAGE, html=FAST)
    assert cpu_seconds() - time.process_time() - before > 0.06  # the limit, and a new start


def test_a_killed_extractor_costs_no_page(tmp_path):
    parsed(tmp_path, "a.html", PAGE, html=FAST)
    os.kill(extractors._running["resiliparse"].pid, signal.SIGKILL)
    assert outcomes(parsed(tmp_path, "a.html", PAGE, html=FAST)) == [ARTICLE]


def test_every_response_of_an_archive_is_accounted_for(tmp_path):
    zipped = gzip.compress(PAGE)
    chunked = b"%x\r\n%s\r\n0\r\n\r\n" % (len(zipped), zipped)
    both = "Content-Encoding: gzip\r\nTransfer-Encoding: chunked\r\n"
    cases = [
        (warc_record(b"about", "warcinfo"), None),
        (warc_record(b"GET / HTTP/1.1\r\n\r\n", "request"), None),
        (warc_record(http(chunked, headers=both)), ARTICLE),
        (warc_record(http(PAGE, headers=both)), ARTICLE),  # decoded by the crawler
        (warc_record(http(PAGE).replace(b"\r\n", b"\n")), ARTICLE),
        (warc_record(http(PAGE, headers=f"Set-Cookie: {'x' * 40_000}\r\n")), ARTICLE),
        (warc_record(http(PAGE), url="http://example.org/" + "x" * 40_000), ARTICLE),
        (warc_record(http(PAGE, headers="Content-Encoding: utf-8\r\n")), ARTICLE),
        (
            warc_record(http(b"ffff\r\n" + PAGE, headers="Transfer-Encoding: chunked\r\n")),
            "bad_http",
        ),
        (warc_record(http(zlib.compress(PAGE), headers="Content-Encoding: br\r\n")), "bad_http"),
        (warc_record(http(PAGE[:500], status=206)), "http_status"),
        (warc_record(http("Да".encode("koi8-r"), media="text/plain; charset=koi8-r")), "Да"),
        (warc_record(b"?", "new-kind", media="application/x-new"), "not_text"),
        (warc_record(http(PAGE, status=404)), "http_status"),
        (warc_record(http(b"\x89PNG", media="image/png")), "not_text"),
        (warc_record(b"not a response"), "bad_http"),
        (warc_record(SIMPLIFIED.encode(), "conversion", media="text/plain"), SIMPLIFIED),
        (warc_record(PAGE, "resource", media="text/html"), ARTICLE),
    ]
    found = parsed(tmp_path, "a.warc", b"".join(record for record, _ in cases), html=FAST)
    assert outcomes(found) == [outcome for _, outcome in cases if outcome]


def test_a_record_with_damaged_headers_is_not_passed_over(tmp_path):
    archive = warc_record(b"text", "conversion", media="text/plain") * 2
    for damaged in (archive.replace(b"\r\n", b"\n"), archive.replace(b"WARC-Type", b"WARC-T", 1)):
        with pytest.raises(UserError, match="truncated or corrupt"):
            parsed(tmp_path, "a.wet", damaged)
    cut_short = archive.replace(b"WARC-Date", b"WARC-Truncated: length\r\nWARC-Date", 1)
    found = parsed(tmp_path, "a.wet", cut_short).values()
    assert [record["source"].get("truncated") for record in found] == ["length", None]


@pytest.mark.parametrize(("name", "pack"), [("a.wet", bytes), ("a.warc.wet.gz", gzip.compress)])
def test_offsets_lead_to_the_record_and_truncation_is_refused(tmp_path, name, pack):
    urls = [f"http://example.org/{i}" for i in range(3)]
    members = [pack(warc_record(b"text", "conversion", url, "text/plain")) for url in urls]
    archive = b"".join(members)
    found = parsed(tmp_path, name, archive).values()
    assert [(r["url"], r["date"]) for r in found] == [(url, "2020-01-02T03:04:05Z") for url in urls]
    for record, member in zip(found, members, strict=True):
        assert archive[record["source"]["offset"] :].startswith(member)
    for lost in range(5, len(members[-1])):
        with pytest.raises(UserError, match="truncated or corrupt"):
            parsed(tmp_path, name, archive[:-lost])


def test_a_table_stays_a_table_only_if_it_holds_data(tmp_path):
    data = "<table><tr><td>年份</td><td>产量</td></tr><tr><td>1998</td><td>42</td></tr></table>"
    article = f"<p>{ARTICLE}</p>{data}<p>{TRADITIONAL * 4}</p>"
    layout = f"<table><tr><td></td><td>{article}</td></tr><tr><td></td><td></td></tr></table>"
    [text] = outcomes(parsed(tmp_path, "a.html", f"<html><body>{layout}</body></html>".encode()))
    assert text.startswith(ARTICLE)
    assert [line.strip() for line in text.split("\n") if "|" in line] == [
        "| 年份 | 产量 |",
        "| 1998 | 42 |",
    ]
