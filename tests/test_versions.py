import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import raycorpus
from raycorpus.versions import ingredients, library_version

MODULES = [
    "text.signals.lines",
    "text.signals.markup",
    "stages.encode.tokenize",
    "stages.relate.near",
]


def versions(root):
    names = [f"raycorpus.{module}" for module in MODULES]
    script = f"from raycorpus.versions import code_version; print(*map(code_version, {names}))"
    return subprocess.check_output([sys.executable, "-c", script], cwd=root, text=True).split()


def test_an_edit_changes_the_version_of_just_what_imports_it(tmp_path):
    shutil.copytree(Path(raycorpus.__file__).parent, tmp_path / "raycorpus")
    for edited, expected in (
        ("text/signals/lines.py", [1, 0, 0, 0]),
        ("text/characters.py", [1, 1, 0, 1]),
        ("cli/main.py", [0, 0, 0, 0]),
    ):
        before = versions(tmp_path)
        with open(tmp_path / "raycorpus" / edited, "a") as file:
            file.write("# edited\n")
        assert [a != b for a, b in zip(before, versions(tmp_path), strict=True)] == expected


def test_a_config_section_counts_only_for_the_code_that_imports_it():
    reading = ingredients("raycorpus.stages.extract")
    assert "raycorpus.config.sources" in reading
    assert "raycorpus.config.filters" not in reading  # a new default limit reads nothing again


def test_a_library_counts_only_for_the_code_that_uses_it():
    assert "tokenizers" in ingredients("raycorpus.stages.encode.tokenize")
    assert not {"tokenizers", "pycld2", "ray"} & ingredients("raycorpus.stages.relate.near").keys()
    for stage in ("read", "measure.families.signals", "encode.ledger"):
        assert "tokenizers" not in ingredients(f"raycorpus.stages.{stage}")
    assert {"pycld2", "unicodedata"} <= ingredients("raycorpus.text.signals.language").keys()


def test_no_task_is_defined_where_edits_would_go_unseen():
    for path in Path(raycorpus.__file__).parent.glob("stages/**/*.py"):
        if re.search(r"(?m)^class \w+\((Task\[|Measurement)", path.read_text()):
            module = ".".join(path.with_suffix("").parts[path.parts.index("stages") :])
            assert f"raycorpus.{module}" in ingredients(f"raycorpus.{module}")


def test_every_installed_library_that_is_imported_has_a_version():
    """A distribution named otherwise than its module would drop out of every key unseen."""
    sources = (path.read_text() for path in Path(raycorpus.__file__).parent.rglob("*.py"))
    names = {n for text in sources for n in re.findall(r"(?m)^ *(?:from|import) (\w+)", text)}
    libraries = {name for name in names - sys.stdlib_module_names if find_spec(name)}
    assert [name for name in libraries - {"raycorpus"} if not library_version(name)] == []
