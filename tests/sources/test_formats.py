import bz2
import gzip
import json
import lzma
import random

import pyarrow as pa
import pytest
from fsspec.spec import AbstractBufferedFile
from hypothesis import given
from hypothesis import strategies as st

from raycorpus.config.sources import Source
from raycorpus.errors import UserError
from raycorpus.sources import line_chunks, reader
from raycorpus.sources.compression import zstd
from raycorpus.sources.formats import jsonl, parquet
from raycorpus.sources.json_arrays import one_to_a_line
from raycorpus.sources.scan import fetch_records, read_records
from tests.sources.samples import (
    FILES,
    RECORDS,
    SIMPLIFIED,
    TRADITIONAL,
    WRITERS,
    as_csv,
    as_jsonl,
    as_parquet,
    outcomes,
    parsed,
)

EXPECTED = dict(enumerate(RECORDS, 1))
DICTIONARY = pa.dictionary(pa.int32(), pa.string())
PACKERS = {".gz": gzip.compress, ".bz2": bz2.compress, ".xz": lzma.compress, ".zst": zstd.compress}
JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-(10**25), 10**25) | st.text('a1"\\[]{},\n汉 '),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text('k"]'), inner, max_size=3),
    max_leaves=6,
)
OBJECTS = st.lists(st.dictionaries(st.text("ab"), JSON, max_size=3), max_size=5)


def in_pieces(data, size):
    return (data[at : at + size] for at in range(0, len(data), size))


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("suffix", ["", *PACKERS])
def test_every_format_and_compression_gives_the_same_records(tmp_path, name, suffix):
    pack, content = PACKERS.get(suffix, bytes), FILES[name]
    two_members = pack(content[:50]) + pack(content[50:])
    assert parsed(tmp_path, (name + suffix).upper(), two_members) == EXPECTED
    assert parsed(tmp_path, "unnamed", two_members, format=name.partition(".")[2]) == EXPECTED


@pytest.mark.parametrize("name", FILES)
def test_an_empty_shard_has_no_records(tmp_path, name):
    assert parsed(tmp_path, name, b"") == parsed(tmp_path, f"{name}.gz", gzip.compress(b"")) == {}


@pytest.mark.parametrize("name", ["a.jsonl", "lines.json", "pretty.json", "a.csv", "a.tsv"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-32", "gb18030"])
def test_the_encoding_makes_no_difference(tmp_path, name, encoding):
    assert parsed(tmp_path, name, FILES[name].decode().encode(encoding)) == EXPECTED


@pytest.mark.parametrize("end", ["\r\n", "\r", "\n\n", "\n \r\n", "\r\r\n"])
def test_line_ends_and_blank_lines_make_no_difference(tmp_path, end):
    for content in (as_jsonl(RECORDS, end), as_jsonl(RECORDS, end).rstrip()):
        assert list(parsed(tmp_path, "a.jsonl", content.encode()).values()) == RECORDS


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + as_csv(RECORDS, quoting=1),
        "sep=;\r\n" + as_csv(RECORDS, delimiter=";"),
        "语料导出,\r\n,\r\n" + as_csv(RECORDS) + ",\r\n\r\n",
        "Text\r\n" + as_csv(RECORDS, delimiter="|").rstrip(),
        as_csv(RECORDS).replace("id,text", "ID, Text ", 1),
        as_csv(RECORDS, quoting=1).replace('","', '", "'),
        as_csv(RECORDS[:1]) + as_csv(RECORDS[1:]),
    ],
)
def test_csv_as_people_save_it(tmp_path, content):
    assert parsed(tmp_path, "a.csv", content.encode()) == EXPECTED


@pytest.mark.parametrize("name", FILES)
def test_the_spelling_of_a_field_makes_no_difference(tmp_path, name):
    records = [{"Text": "a", "Group ID": "g", "parentIds": "p", "_id": "m", "Source": "s"}] * 2
    found = parsed(tmp_path, name, WRITERS[name](records), fields={"id": "Source"})[1]
    found.pop("_id", None)
    assert found == {"text": "a", "group_id": "g", "parent_ids": "p", "Source": "s"}


def test_a_record_is_respelled_whatever_its_neighbours_hold(tmp_path):
    content = b'{"ID": "a", "text": "x"}\n{"id": "b", "Text": "y"}\n'
    found = parsed(tmp_path, "a.jsonl", content)
    assert found == {1: {"id": "a", "text": "x"}, 2: {"id": "b", "text": "y"}}


def test_a_header_under_a_title_as_wide_is_found_though_a_cell_repeats_it(tmp_path):
    found = parsed(tmp_path, "a.csv", b"title,2020\nid,text\n1,Text\n2,b")
    assert outcomes(found) == ["Text", "b"]


def test_a_git_lfs_pointer_is_not_taken_for_text(tmp_path):
    with pytest.raises(UserError, match="git lfs pull"):
        parsed(tmp_path, "a.txt", b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n")


def test_a_bad_csv_row_costs_no_other(tmp_path):
    rows = [
        "id,text",
        '1,"never closed',
        "2,two",
        '3,"three"',
        "4,too,many",
        "5,好好好好好好",
        "6,",
    ]
    found = parsed(tmp_path, "a.csv", "\n".join(rows).encode() + b"\xff\n7,seven")
    expected = ["bad_csv", "two", "three", "bad_csv", "好好好好好好", "bad_encoding", "seven"]
    assert outcomes(found) == expected
    unquoted = parsed(tmp_path, "a.tsv", b'id\ttext\n1\t"Hi" he said\n2\tok\n')
    assert outcomes(unquoted) == ['"Hi" he said', "ok"]
    with pytest.raises(UserError, match="two columns are named 'text'"):
        parsed(tmp_path, "a.csv", b"text,text\na,b\n")


def test_a_lone_column_may_hold_commas_and_a_value_is_no_header(tmp_path):
    found = parsed(tmp_path, "a.tsv", b'text\none, two\n"three,\nfour"\n')
    assert outcomes(found) == ["one, two", "three,\nfour"]
    found = parsed(tmp_path, "a.csv", b"type,body\ntext,one\ntext,two\n")
    assert list(found.values()) == [{"type": "text", "body": body} for body in ("one", "two")]


def test_a_bad_json_line_costs_no_other(tmp_path):
    good = b'{"text": "ok"}'
    bad = [b'{"text": "cut', b"[1]", f'{{"text": "{SIMPLIFIED}"}}'.encode("gbk"), b"[" * 100_000]
    found = parsed(tmp_path, "a.jsonl", b"\n".join([good, *bad, b'{"text": "ok", "n": NaN}']))
    assert outcomes(found) == ["ok", "bad_json", "not_an_object", "bad_utf8", "bad_json", "ok"]
    assert outcomes(parsed(tmp_path, "a.jsonl", good + b",\n" + good + b",")) == ["ok", "ok"]
    assert outcomes(parsed(tmp_path, "a.json", b"[1]\n" + good)) == ["not_an_object", "ok"]
    found = parsed(tmp_path, "a.jsonl", b'[%s, 7, {"text": oops}, %s,]' % (good, good))
    assert outcomes(found) == ["ok", "not_an_object", "bad_json", "ok"]


def test_parquet_reads_only_the_needed_columns_and_isolates_a_bad_row(tmp_path):
    texts = pa.array([b"one", b"\xff", b"three"]).view(pa.string())
    table = pa.table({"text": texts, "id": [2**63 - 1, None, 3], "embedding": [[0.5]] * 3})
    found = parsed(tmp_path, "a.parquet", as_parquet(table))
    assert outcomes(found) == ["one", "bad_utf8", "three"]
    assert found[1] == {"text": "one", "id": 2**63 - 1}


@pytest.mark.parametrize(
    ("name", "kind"),
    [("a.arrow", pa.string_view()), ("a.arrow", DICTIONARY), ("a.parquet", DICTIONARY)],
)
def test_columns_that_share_their_values_are_cut_like_any_other(tmp_path, name, kind):
    texts = [f"{i} " + "x" * 2000 for i in range(9000)]  # more than a chunk
    column = pa.array(texts).cast(kind)
    table = pa.table({"text": column, "meta": pa.StructArray.from_arrays([column], ["url"])})
    stream = pa.BufferOutputStream()
    with pa.ipc.new_stream(stream, table.schema) as writer:
        writer.write_table(table)
    found = parsed(tmp_path, name, stream.getvalue() if name == "a.arrow" else as_parquet(table))
    assert list(found.values()) == [{"text": text, "meta": {"url": text}} for text in texts]


def test_nested_maps_are_objects_and_a_bad_time_zone_is_no_crash(tmp_path):
    nested = pa.struct({"scores": pa.map_(pa.string(), pa.int8())})
    meta = pa.array([{"scores": [("a", 1), ("a", 2)]}, None], nested)
    table = pa.table(
        {
            "text": ["x", "y"],
            "meta": meta,
            "date": pa.array([None, 1], pa.timestamp("s", "No/Where")),
        }
    )
    found = parsed(tmp_path, "a.parquet", as_parquet(table))
    assert (found[1]["meta"], found[2].cause) == ({"scores": {"a": 2}}, "bad_value")


def test_a_damaged_parquet_page_neither_changes_text_nor_loses_rows(tmp_path):
    plain = {"compression": "none", "write_statistics": False, "use_dictionary": False}
    content = as_parquet([{"text": "hello"}], write_page_checksum=True, **plain)
    unknown_page_type = b"PAR1\x15\x02" + content[6:]
    for damaged in (content.replace(b"hello", b"jello"), unknown_page_type):
        with pytest.raises(UserError, match="truncated or corrupt"):
            parsed(tmp_path, "a.parquet", damaged)


def test_remote_parquet_is_fetched_about_once():
    noise = random.Random(0).randbytes
    rows = [{"id": noise(400), "url": noise(400), "text": noise(2000)} for _ in range(10_000)]
    content, fetched = as_parquet(rows, compression="none"), []

    class Remote(AbstractBufferedFile):
        def _fetch_range(self, start, end):
            fetched.append(min(end, len(content)) - start)
            return content[start:end]

    with Remote(None, "a", size=len(content), block_size=50 << 20) as raw:  # as s3fs opens it
        chunks = parquet.cut(reader.OpenFile(raw, len(content), None, 1), reader.Options())
        assert sum(chunk.count for chunk in chunks) == len(rows)
    assert sum(fetched) < 1.1 * len(content)


@pytest.mark.parametrize("name", ["a.parquet", "a.feather", "a.csv", "array.json", "a.jsonl"])
def test_numbers_run_on_across_chunks_and_lead_back_to_the_record(tmp_path, name):
    records = [{"text": str(i)} for i in range(1, reader.CHUNK_RECORDS + 10)]
    assert parsed(tmp_path, name, WRITERS[name](records)) == dict(enumerate(records, 1))
    source, number = Source(name="s", path="."), reader.CHUNK_RECORDS + 3
    found = fetch_records(source, str(tmp_path / name), [number, 2])
    assert list(found) == [(2, {"text": "2"}), (number, {"text": str(number)})]
    with pytest.raises(UserError, match="has no record 99999"):
        list(fetch_records(source, str(tmp_path / name), [99999]))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [(SIMPLIFIED, "gbk"), (SIMPLIFIED + "𠀀", "gb18030"), (TRADITIONAL + "‧", "cp950")]
    + [(SIMPLIFIED, name) for name in ("utf-16", "utf-8-sig")]
    + [("We didn’t find the café, so we walked home in the rain.", "cp1252")],
)
def test_a_text_file_is_decoded(tmp_path, text, encoding):
    assert outcomes(parsed(tmp_path, "a.txt", text.encode(encoding))) == [text]


def test_a_named_encoding_yields_only_to_a_byte_order_mark(tmp_path):
    for marked in ("utf-8-sig", "utf-16"):
        found = parsed(tmp_path, "a.txt", SIMPLIFIED.encode(marked), encoding="gbk")
        assert outcomes(found) == [SIMPLIFIED]
    assert outcomes(parsed(tmp_path, "a.txt", "一".encode("gbk"), encoding="gbk")) == ["一"]


def test_what_cannot_be_decoded_is_never_stored(tmp_path):
    mixed = SIMPLIFIED.encode() + SIMPLIFIED.encode("gbk")
    damaged_english = "It’s late, and we didn’t find the caf".encode() + b"\xe9 at all."
    for content in (
        mixed,
        damaged_english,
        random.Random(0).randbytes(2000),
        SIMPLIFIED.encode()[:-1],
    ):
        assert outcomes(parsed(tmp_path, "a.txt", content)) == ["bad_encoding"]
    assert outcomes(parsed(tmp_path, "a.txt", b"")) == ["empty"]
    assert outcomes(parsed(tmp_path, "a.md", "镕".encode("gbk"), encoding="GB2312")) == ["镕"]
    damaged = "一行\n\n".encode("gbk") + b"\xff\n" + "三行".encode("gbk")
    found = parsed(tmp_path, "a.txt", damaged, format="lines", encoding="gbk")
    assert (list(found), outcomes(found)) == ([1, 3, 4], ["一行", "bad_encoding", "三行"])


@pytest.mark.parametrize("suffix", PACKERS)
def test_a_damaged_file_never_just_ends(tmp_path, suffix):
    member = PACKERS[suffix](FILES["a.jsonl"])
    flipped = member[:40] + bytes(20) + member[60:]
    damaged = [member[:-9], member + member[:30], member + b"X" + member[1:]]
    for content in damaged + ([flipped] if suffix != ".zst" else []):  # this one has no checksum
        with pytest.raises(UserError, match="truncated or corrupt"):
            parsed(tmp_path, f"a.jsonl{suffix}", content)


@pytest.mark.parametrize("name", ["a.parquet", "a.feather", "a.arrow", "array.json"])
def test_a_truncated_file_is_refused(tmp_path, name):
    with pytest.raises(UserError, match="truncated or corrupt"):
        parsed(tmp_path, name, FILES[name][:-30])


@pytest.mark.parametrize(
    ("name", "unit", "message"),
    [
        ("a.jsonl.zst", b"\n", "decompression bomb"),
        ("a.csv.zst", b"\n", "decompression bomb"),
        ("a.json.zst", b"[", "over the limit of 128 MiB"),
        ("a.jsonl.zst", b"x", "over the limit of 128 MiB"),
        ("a.txt.zst", b"x", "over the limit of 128 MiB"),
    ],
)
def test_a_terabyte_bomb_is_refused(tmp_path, name, unit, message):
    with pytest.raises(UserError, match=message):
        parsed(tmp_path, name, zstd.compress(unit * (1 << 26)) * (1 << 14))


def test_read_records_names_a_bad_record(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"q": 1}\n\nnope\n')
    records = read_records(str(tmp_path / "a.jsonl"))
    assert next(records) == (1, {"q": 1})
    with pytest.raises(UserError, match=r"a\.jsonl:3 cannot be read \(bad_json"):
        next(records)


@given(st.lists(st.text("ab汉 ", max_size=6)), st.sampled_from(["\n", "\r\n"]), st.integers(1, 20))
def test_lines_are_cut_as_split_would(texts, end, size):
    data = end.join(texts).encode()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(line_chunks, "CHUNK_RECORDS", 3)
        chunks = list(line_chunks.cut_lines(in_pieces(data, size)))
    found = [pair for c in chunks for pair in enumerate(c.data.split(b"\n")[: c.count], c.first)]
    expected = data.removesuffix(b"\n").split(b"\n") if data else []
    assert found == list(enumerate(expected, 1))
    assert b"".join(chunk.data for chunk in chunks) == data


@given(OBJECTS, st.sampled_from([None, 0, 2]), st.integers(1, 40))
def test_an_array_is_cut_as_the_standard_library_parses_it(records, indent, size):
    data = json.dumps(records, indent=indent, ensure_ascii=False).encode()
    flat = b"".join(one_to_a_line(in_pieces(data, size)))
    assert [json.loads(line) for line in flat.splitlines()] == records


@given(OBJECTS, st.integers(0, 20), st.sampled_from([2**64, -(2**63) - 1, 10**40 + 1]))
def test_integers_of_any_size_stay_exact(records, padding, large):
    records = [*records, {"p" * padding: large}, *records]
    data = "\n".join(json.dumps(r, separators=(",", ":")) for r in records).encode()
    found = jsonl.parse(reader.Chunk(1, len(records), data), reader.Options())
    assert json.dumps([record for _, record in found]) == json.dumps(records)
