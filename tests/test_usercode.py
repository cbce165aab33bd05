import pickle
import shutil
import sys

import pytest

from raycorpus.errors import UserError
from raycorpus.usercode import find_function


def call(function):
    with function.loaded() as loaded:
        return loaded()


def test_a_function_carries_the_modules_that_it_imports(tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/__init__.py").write_text("")
    (tmp_path / "mine/a.py").write_text(
        "import numpy\ndef f():\n    from . import b\n    return b.N"
    )
    (tmp_path / "mine/b.py").write_text("from beside import N")
    (tmp_path / "beside.py").write_bytes("# coding: gbk\r\nN = '一'".encode("gbk"))
    first = find_function("mine.a:f", str(tmp_path))
    (tmp_path / "unrelated.py").write_text("N = 3")
    assert find_function("mine.a:f", str(tmp_path)) == first
    (tmp_path / "beside.py").write_bytes(b"\xef\xbb\xbfN = 2")
    second = find_function("mine.a:f", str(tmp_path))
    shutil.rmtree(tmp_path)
    assert [call(pickle.loads(pickle.dumps(f))) for f in (first, second, first)] == ["一", 2, "一"]
    assert dict(first.code.libraries) == {"numpy": sys.modules["numpy"].__version__}
    assert "mine" not in sys.modules


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        ("own", "Write MODULE:FUNCTION"),
        ("absent:f", "no such module"),
        ("code/absent.py:f", "no such module"),
        ("own:scor", "did you mean 'score'"),
        ("broken:f", "not valid Python"),
        ("own.py:score", "own:score raised ZeroDivisionError"),
    ],
)
def test_mistakes_are_named(tmp_path, reference, message):
    (tmp_path / "own.py").write_text("def score():\n    return 1 / 0")
    (tmp_path / "broken.py").write_text("def f(:")
    with pytest.raises(UserError, match=message):
        call(find_function(reference, str(tmp_path)))
