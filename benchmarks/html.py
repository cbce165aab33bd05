"""How well each extractor finds a page's main text: mean F1 over 4-unit grams, by language.

python -m benchmarks.html DATA

DATA/html holds the pages, and gold.jsonl with the `file`, `text` and `lang` of each.
"""

from collections import Counter, defaultdict
from pathlib import Path
from statistics import mean

from benchmarks.arguments import Folder, run
from raycorpus.config.sources import Html, Source
from raycorpus.cpu_time import cpu_seconds
from raycorpus.sources.reader import Unreadable
from raycorpus.sources.scan import fetch_records, read_records
from raycorpus.text.texts import Texts, gram_hashes

_GRAM_UNITS = 4


def f1(found: str, gold: str) -> float:
    ours, theirs = (
        Counter(gram_hashes(Texts([text]).units.items, _GRAM_UNITS).tolist())
        for text in (found, gold)
    )
    return 2 * (ours & theirs).total() / max(ours.total() + theirs.total(), 1)


def main(data: Folder) -> None:
    pages = [page for _, page in read_records(str(data / "html/gold.jsonl"))]
    paths = [data / "html" / Path(page["file"]).name for page in pages]
    megabytes = sum(path.stat().st_size for path in paths) / 1e6
    for settings in (Html(extractor="trafilatura"), Html(extractor="resiliparse")):
        source, started = Source(name="pages", path=".", html=settings), cpu_seconds()
        records = [record for path in paths for _, record in fetch_records(source, str(path), [1])]
        seconds = cpu_seconds() - started
        scores = defaultdict(list)
        for page, record in zip(pages, records, strict=True):
            text = "" if isinstance(record, Unreadable) else record["text"]
            scores[page["lang"]].append(f1(text, page["text"]))
        means = ", ".join(f"{lang} {mean(s):.3f} ({len(s)} pages)" for lang, s in scores.items())
        print(f"{settings.extractor}: {means}; {megabytes / seconds:.0f} MB of HTML per CPU-second")


if __name__ == "__main__":
    run(main)
