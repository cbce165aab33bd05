"""The same records written in every format, and a way to read a file without a build."""

import csv
import io
import json

import pyarrow as pa
import pyarrow.parquet as pq

from raycorpus.config.sources import Source
from raycorpus.sources.reader import Unreadable, format_of, formats
from raycorpus.sources.scan import chunks_of, options_of

SIMPLIFIED = "今天天气很好，我们一起去公园散步，然后回家吃饭。这座城市的历史可以追溯到两千年以前。"
TRADITIONAL = "臺灣是一個美麗的島嶼，這裡有許多好吃的東西，每年都吸引很多外國的旅客前來觀光。"
RECORDS = [
    {"id": "1", "text": SIMPLIFIED},
    {"id": "007", "text": '他说："好吧"，\n\n  第二段\t有制表符; 分号, 逗号 ] } \\ 和 😀。'},
    {"id": "x", "text": "Plain English, on one line."},
]


def as_jsonl(records, end="\n"):
    return "".join(json.dumps(record, ensure_ascii=False) + end for record in records)


def as_csv(records, **dialect):
    out = io.StringIO()
    writer = csv.DictWriter(out, list(records[0]), **dialect)
    writer.writeheader()
    writer.writerows(records)
    return out.getvalue()


def as_parquet(table, **options):
    out = io.BytesIO()
    pq.write_table(
        pa.Table.from_pylist(table) if isinstance(table, list) else table, out, **options
    )
    return out.getvalue()


def as_arrow(records, new_writer):
    out, table = io.BytesIO(), pa.Table.from_pylist(records)
    with new_writer(out, table.schema) as writer:
        writer.write_table(table, max_chunksize=len(records) - 1)
    return out.getvalue()


WRITERS = {
    "a.jsonl": lambda records: as_jsonl(records).encode(),
    "lines.json": lambda records: as_jsonl(records).encode(),
    "array.json": lambda records: json.dumps(records).encode(),
    "pretty.json": lambda records: json.dumps(records, indent=2, ensure_ascii=False).encode(),
    "jq.json": lambda records: "\n".join(json.dumps(r, indent=2) for r in records).encode(),
    "a.csv": lambda records: as_csv(records).encode(),
    "a.tsv": lambda records: as_csv(records, delimiter="\t").encode(),
    "a.parquet": lambda records: as_parquet(records, row_group_size=len(records) // 2 + 1),
    "a.arrow": lambda records: as_arrow(records, pa.ipc.new_stream),
    "a.feather": lambda records: as_arrow(records, pa.ipc.new_file),
}
FILES = {name: write(RECORDS) for name, write in WRITERS.items()}


def warc_record(block, kind="response", url="http://example.org/", media="application/http"):
    head = (
        f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Record-ID: <urn:{kind}:{url}>\r\n"
        f"WARC-Date: 2020-01-02T03:04:05Z\r\nWARC-Target-URI: {url}\r\n"
        f"Content-Type: {media}\r\nContent-Length: {len(block)}\r\n\r\n"
    )
    return head.encode() + block + b"\r\n\r\n"


def http(body, status=200, media="text/html", headers=""):
    return f"HTTP/1.1 {status} X\r\nContent-Type: {media}\r\n{headers}\r\n".encode() + body


def page(text, head=""):
    menu = '<nav><a href="/">首页</a><a href="/news">新闻</a></nav>'
    return f"<html><head>{head}</head><body>{menu}<article><p>{text}</p></article></body></html>"


def parsed(folder, name, content, **settings):
    """Each record of a file by its number, read as a source with these settings reads it."""
    path, source = folder / name, Source(name="s", path=".", **settings)
    path.write_bytes(content)
    format, options = format_of(name, source.format), options_of(source)
    chunks = chunks_of(str(path), format, options, source.max_expansion)
    return {n: record for chunk in chunks for n, record in formats()[format].parse(chunk, options)}


def outcomes(records):
    """Each record's text, or the cause of its quarantine."""
    return [r.cause if isinstance(r, Unreadable) else r["text"] for r in records.values()]
