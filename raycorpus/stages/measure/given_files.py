"""Word lists, block lists and models reach tasks as blobs, so their content is in the key."""

import re

from raycorpus import files
from raycorpus.config.corpus import Config
from raycorpus.engine.runner import Runner
from raycorpus.engine.store import Blob, Store, digest_of
from raycorpus.errors import UserError

_HEADING = re.compile(
    r"(?i)(key ?)?words?|terms?|phrases?|domains?|urls?|(关键|敏感|屏蔽)?词语?|域名|网址"
)


def read_given(config: Config, key: str, path: str, end: int | None = None) -> bytes:
    """The file that the config's `key` names, or its first bytes."""
    url = config.locate(path)
    try:
        return files.read(url, end=end)
    except (FileNotFoundError, IsADirectoryError):
        raise UserError(f"{key}: there is no file at {url}. Correct the path.") from None


def read_list(config: Config, key: str, path: str) -> list[str]:
    """A file's entries: one on each line, but for blank lines and `#` comments."""
    try:
        text = read_given(config, key, path).decode("utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise UserError(f"{key}: {path} is not UTF-8 text. Save it as UTF-8.")
    cells = (line.strip().rstrip(",;").strip('"').strip() for line in text.splitlines())
    entries = [cell for cell in cells if cell and cell[0] != "#"]
    if path.lower().endswith((".csv", ".tsv")) and entries and _HEADING.fullmatch(entries[0]):
        del entries[0]
    if not entries:
        raise UserError(f"{key}: {path} has no entries. Write one on each line.")
    return entries


def share(store: Store, data: bytes) -> Blob:
    """Stores `data` unless it is there already: a model may take a gigabyte."""
    digest = digest_of(data)
    return Blob(digest, len(data), digest, 0) if store.is_intact(digest) else store.put(data)


def note_digest(runner: Runner, key: str, digest: str) -> None:
    """Lets release.json tell an edited file from one that was only moved."""
    runner.notes.setdefault("filter_files", {})[key] = digest


def share_list(store: Store, entries: list[str]) -> Blob:
    return share(store, "\n".join(sorted(set(entries))).encode())


def shared_list(store: Store, blob: Blob) -> list[str]:
    return store.get(blob).decode().split("\n")
