import os
import re
import subprocess
import sys
from pathlib import Path

from raycorpus import Release
from tests.support import by_id

ROOT = Path(__file__).parents[1]


def test_every_command_of_the_tutorial_runs(tmp_path):
    page = (ROOT / "docs/tutorial.md").read_text("utf-8")
    script = "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path}
    subprocess.run(["bash", "-euc", script], cwd=tmp_path, env=environment, check=True)

    first, second, third = (Release(tmp_path / f"tutorial/work/releases/v{n}") for n in (1, 2, 3))
    [page] = first.sql("SELECT text FROM texts WHERE source = 'pages'")
    assert "[EMAIL]" in page["text"]
    assert "登录" not in page["text"]
    assert first.diff(second)["causes"] == ["filters"]
    assert second.run["stages"]["measure"]["computed"] == 0
    ledger = by_id(third)
    assert {ledger[id]["status"] for id in ("notes:zh-01", "crawl:copy", "rewrites:tofu")} == {
        "rejected"
    }


def test_links_between_pages_lead_somewhere():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for file, anchor in re.findall(
            r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
        ):
            target = page.parent / file if file else page
            assert target.exists(), f"{page.name}: {file}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
                names = [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
                assert anchor in names, f"{page.name}: {file}#{anchor}"
