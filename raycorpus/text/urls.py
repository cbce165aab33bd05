"""Matches URLs against a block list of domains, URL prefixes and globs."""

import contextlib
import fnmatch
import re
from collections.abc import Iterable
from itertools import islice
from urllib.parse import unquote

_URL = re.compile(
    r"(?:(?:[a-z*][a-z0-9+.*-]*:)?//)?(?:[^/?#]*@)?(\[[^]]*]|[^/?#:]*)(?::\d*)?([^#]*)"
)
_LONGEST_HOST = 253  # no name is longer, and encoding one takes quadratic time
_HOSTS_FILE = re.compile(r"^(0\.0\.0\.0|127\.0\.0\.1)\s+|\s+#.*")
_HOST = re.compile(r"[\w*.-]+|\[.*]")
_PATH_STEP = re.compile(r"[/?&]|$")


def _split(url: str) -> tuple[str, str]:
    """The host and the rest, with no scheme, user, port, fragment, case or percent-encoding."""
    found = _URL.match(url.strip().lower().replace("\\", "/"))
    assert found  # every part is optional
    host = unquote(found[1]).strip(".")
    if not host.isascii() and len(host) <= _LONGEST_HOST:
        with contextlib.suppress(UnicodeError):
            host = host.encode("idna").decode()
    return host, unquote(found[2]).lower()


class BlockList:
    """A domain covers its subdomains, and a URL what lies below it. `*` stands for anything."""

    def __init__(self, entries: Iterable[str]) -> None:
        self._places: dict[str, str] = {}
        self._globs: list[tuple[re.Pattern[str], bool, str]] = []
        for entry in entries:
            host, path = _split(_HOSTS_FILE.sub("", entry))
            host = host.removeprefix("*.")
            if not _HOST.fullmatch(host):
                raise ValueError(f"{entry!r} is not a domain or a URL")
            if "*" in host + path:
                pattern = fnmatch.translate(re.sub(r"[?[]", r"[\g<0>]", host + path))
                self._globs.append((re.compile(pattern), bool(path), entry))
            else:
                self._places.setdefault(host + path.rstrip("/"), entry)

    def entry_for(self, url: str) -> str | None:
        """The entry that blocks `url`, if any does."""
        host, path = _split(url)
        labels = host.split(".")[-16:]
        prefixes = [path[: step.start()] for step in islice(_PATH_STEP.finditer(path), 32)]
        for domain in (".".join(labels[i:]) for i in range(len(labels))):
            for prefix in prefixes:
                if entry := self._places.get(domain + prefix):
                    return entry
            for pattern, has_path, entry in self._globs:
                if pattern.match(domain + (path or "/") if has_path else domain):
                    return entry
        return None
