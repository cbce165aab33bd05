"""However a signal reaches its helper, an edit to the helper is measured, or the build refuses."""

import sys
from importlib.util import spec_from_file_location

import pytest

from raycorpus import UserError
from tests.support import by_id, documents

SIGNAL = "\ndef score(batch):\n    return [helper.N] * len(batch)\n"


class EditableFinder:
    """What `pip install -e` puts on `sys.meta_path` for a package that is on no path."""

    def __init__(self, file):
        self.file = file

    def find_spec(self, name, *_):
        return spec_from_file_location(name, self.file) if name == "by_hook" else None


def write(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)


def test_an_edit_to_a_helper_is_measured_however_it_is_imported(corpus, tmp_path, monkeypatch):
    finder = EditableFinder(tmp_path / "project/by_hook/__init__.py")
    write(finder.file, "from .inner import N")
    monkeypatch.setattr(sys, "meta_path", [*sys.meta_path, finder])
    monkeypatch.syspath_prepend(tmp_path / "src")  # as a .pth file does
    ways = {
        "project/by_hook/inner.py": "import by_hook as helper",
        "src/by_pth.py": "import by_pth as helper",
        "fixed/shadowed.py": (
            f"import sys\nsys.path.insert(0, {str(tmp_path / 'fixed')!r})\n"
            "import shadowed as helper"
        ),
        "lib/near.py": (
            "import sys\nfrom pathlib import Path\nHERE = Path(__file__).resolve().parent\n"
            "sys.path.append(str(HERE / 'lib'))\nimport near as helper"
        ),
        "more/joined.py": (
            "import os, sys\n"
            "sys.path = [os.path.join(os.path.dirname(__file__), 'more')] + sys.path\n"
            "import joined as helper"
        ),
        "named.py": "from importlib import import_module as load\nhelper = load('named')",
    }
    write(tmp_path / "shadowed.py", "N = -1")
    for number, way in enumerate(ways.values()):
        write(tmp_path / f"signal{number}.py", way + SIGNAL)
    signals = {f"s{number}": f"signal{number}:score" for number in range(len(ways))}
    corpus.add("a", documents(1))
    for value in (1, 2):
        for file in ways:
            write(tmp_path / file, f"N = {value}")
        row = by_id(corpus.build(filters={"preset": "none", "signals": signals}))["a:d0"]
        assert {name: row[name] for name in signals} == dict.fromkeys(signals, value)


@pytest.mark.parametrize(
    "way",
    [
        "import sys\ndef where():\n    return LIB\nsys.path.append(where())\nimport helper",
        "import sys\nsys.path.append(LIB)\ntry:\n"
        "    helper = __import__('HELPER'.lower())\nexcept Exception:\n    pass",
        "import runpy, types\nhelper = types.SimpleNamespace(**runpy.run_path(LIB + '/helper.py'))",
        "exec(open(LIB + '/helper.py').read())",
    ],
)
def test_a_helper_that_cannot_be_followed_is_refused(corpus, tmp_path, way):
    write(tmp_path / "lib/helper.py", "N = 1")
    write(tmp_path / "own.py", f"LIB = {str(tmp_path / 'lib')!r}\n{way}{SIGNAL}")
    corpus.add("a", documents(1))
    with pytest.raises(UserError, match=r"helper\.py.*would go unnoticed"):
        corpus.build(filters={"preset": "none", "signals": {"s": "own:score"}})
