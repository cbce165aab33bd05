from raycorpus.stages.footprint import estimate_disk


def text_in(path):
    return estimate_disk([(path, 1_000_000)]).text


def test_compression_and_markup_are_read_from_the_name():
    assert text_in("a.jsonl") == text_in("v1.2/README") == 1_000_000
    assert text_in("a.JSONL.GZ") > 2 * text_in("a.jsonl") > 2 * text_in("a.warc.gz")
    assert text_in("a.warc.wet.gz") == text_in("a.jsonl.gz")


def test_the_peak_includes_the_intermediates():
    inputs = [("a.jsonl.zst", 10**9)]
    local, remote = estimate_disk(inputs), estimate_disk(inputs, remote=True)
    assert local.peak == local.cache + local.release < remote.peak
    assert estimate_disk(inputs, records=10**7).cache > local.cache > local.text
    assert estimate_disk([]).peak == 0
