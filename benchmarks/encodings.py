"""How often a text file's encoding is told rightly, refused, or mistaken, by the text's length.

python -m benchmarks.encodings DATA

DATA/corpus holds a folder of JSON lines for each source named below.
"""

import random
from collections import Counter
from itertools import islice

from benchmarks.arguments import Folder, run
from benchmarks.corpus_texts import texts_in
from raycorpus.sources.formats.text import text_document
from raycorpus.sources.reader import Document, Options, Unreadable

_CHINESE = ("wiki-zh", "reviews-zh", "lctt-zh", "classical-zh", "news-zh")
_CASES = {"gbk": _CHINESE, "cp950": ("wiki-zh",), "cp1252": ("wiki-en", "lctt-en")}
_LENGTHS = (10, 50, 2000)
_TEXTS = 300


def outcome(data: bytes, encoding: str) -> str:
    read = text_document(data, Options(), Document())
    if isinstance(read, Unreadable):
        return "quarantined"
    return "right" if read["text"] == data.decode(encoding) else "wrong"


def main(data: Folder) -> None:
    for encoding, sources in _CASES.items():
        shards = [min((data / "corpus" / source).iterdir()) for source in sources]
        texts = [text for shard in shards for text in islice(texts_in(shard), 3000)]
        random.Random(0).shuffle(texts)
        for length in _LENGTHS:
            starts = ((text[:length], text[:length].encode(encoding, "ignore")) for text in texts)
            # Only texts that the encoding can hold nearly whole, and that need it.
            fitting = (b for t, b in starts if len(b.decode(encoding)) > 0.97 * len(t))
            samples = islice((sample for sample in fitting if not sample.isascii()), _TEXTS)
            counts = Counter(outcome(sample, encoding) for sample in samples)
            print(f"{encoding}, up to {length} characters: {dict(sorted(counts.items()))}")


if __name__ == "__main__":
    run(main)
