"""Extracts a page's main text in a process of its own, which a page may stall or crash.

The extractors spend their time in native code, where no Python signal handler or thread could
stop them. The operating system ends the process instead, and the next page gets a new one.
"""

import atexit
import os
import pickle
import re
import resource
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import IO, Any

from raycorpus.cpu_time import add_helper_time
from raycorpus.text.normalize import normalize

_MEMORY_BYTES = 1400 << 20
_MISSED = 10  # where resiliparse finds this many times more, trafilatura has missed the main text
_LONGEST_CELL = 300  # characters, in a table of data that has no heading
_TABLE_PARTS = {"table", "thead", "tbody", "tfoot", "tr", "td", "th"}
_XML_DECLARATION = re.compile(r"\A\s*<\?xml[^>]*>")


class ExtractionError(Exception):
    """A page gave no result. The arguments are a cause for the ledger and its detail."""


Extract = Callable[[str], tuple[str, str]]  # from a page to the extractor that served, and the text


def _trafilatura() -> Extract:
    import lxml  # noqa: F401 (it parses for trafilatura, so its version belongs in the cache key)
    import trafilatura

    # Its last step is NFC, which stalls on a run of combining marks. This process is ours alone.
    vars(trafilatura.core)["normalize_unicode"] = partial(normalize, "NFC")
    second_opinion = _resiliparse()

    def extract(page: str) -> tuple[str, str]:
        # It refuses a fragment, and decoded text that still declares an encoding.
        whole = _XML_DECLARATION.sub("", page)
        whole = whole if "<html" in whole[:4096].lower() else f"<html>{whole}</html>"
        if (tree := trafilatura.load_html(whole)) is not None:
            _unwrap_layout_tables(tree)
        text = trafilatura.extract(tree, favor_precision=True, include_comments=False) or ""
        other = second_opinion(page)
        return other if len(other[1]) > _MISSED * len(text) else ("trafilatura", text)

    return extract


def _unwrap_layout_tables(tree: Any) -> None:
    """Older sites lay a whole page out in tables, which would come out as rows full of bars."""
    for table in list(tree.iter("table")):
        cells = table.xpath("./tr/td | ./*/tr/td")
        longest = max((len("".join(cell.text_content().split())) for cell in cells), default=0)
        is_grid = len(table.xpath("./tr[*[2]] | ./*/tr[*[2]]")) > 1 and longest <= _LONGEST_CELL
        has_heading = table.xpath("./tr/th | ./*/tr/th")
        if table.find(".//table") is not None or not (is_grid or has_heading):
            for part in (table, *table.xpath("./* | ./tr/* | ./*/tr | ./*/tr/*")):
                part.tag = "div" if part.tag in _TABLE_PARTS else part.tag


def _resiliparse() -> Extract:
    from resiliparse.extract.html2text import extract_plain_text

    return lambda page: (
        "resiliparse",
        extract_plain_text(page, main_content=True, alt_texts=False, list_bullets=False),
    )


_EXTRACTORS = {"trafilatura": _trafilatura, "resiliparse": _resiliparse}
_running: dict[str, subprocess.Popen[bytes]] = {}


def main_text(page: str, extractor: str, max_seconds: float) -> tuple[str, str]:
    """The extractor that served, and the text. The limit is on CPU time, which no load changes."""
    for _ in range(2):  # a crash may be the machine's doing, or an earlier page's
        process = _running[extractor] = _running.get(extractor) or _start(extractor)
        assert process.stdin and process.stdout
        try:
            _send(process.stdin, (page, max_seconds))
            answer, seconds = pickle.load(process.stdout)
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            if _stop(extractor) == -signal.SIGPROF:
                add_helper_time(max_seconds)
                detail = f"{extractor} took over {max_seconds:g} s"
                raise ExtractionError("extractor_stalled", detail) from None
            continue
        except BaseException:  # its answer would be taken for the next page's
            _stop(extractor)
            raise
        add_helper_time(seconds)
        if isinstance(answer, str):
            raise ExtractionError("extractor_failed", f"{extractor} raised {answer}")
        return answer[0], answer[1]
    raise ExtractionError("extractor_failed", f"{extractor} crashed or ran out of memory")


def _start(extractor: str) -> subprocess.Popen[bytes]:
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
        "PYTHONHASHSEED": "0",
        "MALLOC_ARENA_MAX": "1",
    }
    command = [sys.executable, "-P", "-m", __name__, extractor]
    pipe = subprocess.PIPE
    process = subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=environment
    )
    assert process.stdout
    if process.stdout.read(1) != b"+":  # else every page would be blamed for it
        process.communicate()
        raise OSError(f"{extractor} does not start; `python -m {__name__} {extractor}` shows why")
    return process


def _stop(extractor: str) -> int:
    process = _running.pop(extractor)
    with suppress(subprocess.TimeoutExpired):
        process.wait(0.1)
    process.kill()
    with suppress(BrokenPipeError):
        process.communicate()
    return process.wait()


@atexit.register
def _stop_all() -> None:
    for extractor in list(_running):
        _stop(extractor)


def _send(stream: IO[bytes], message: Any) -> None:
    stream.write(pickle.dumps(message))
    stream.flush()


def _serve(extractor: str) -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints is no answer
    extract = _EXTRACTORS[extractor]()
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # a lower limit is set already, or the system has none
        resource.setrlimit(resource.RLIMIT_AS, (_MEMORY_BYTES, _MEMORY_BYTES))
    answers.write(b"+")
    answers.flush()
    reported = 0.0
    while sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
        page, max_seconds = pickle.load(sys.stdin.buffer)
        signal.setitimer(signal.ITIMER_PROF, max_seconds)
        try:
            answer: object = extract(page)
        except Exception as error:
            answer = type(error).__name__
        signal.setitimer(signal.ITIMER_PROF, 0)
        before, reported = reported, time.process_time()
        _send(answers, (answer, reported - before))


if __name__ == "__main__":
    _serve(sys.argv[1])
