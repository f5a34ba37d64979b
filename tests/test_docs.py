"""Runs the examples of every page, in order, in a folder that holds a copy of docs/examples."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.paths import EXAMPLES, ROOT
from uaef.evaluation import Config

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(<!-- not run: [^\n]+ -->\n)?^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def blocks(page, *languages):
    found = BLOCK.findall(page.read_text("utf-8"))
    return [(kind, code) for excuse, kind, code in found if kind in languages and not excuse]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python", "sh")], ids=lambda page: page.name
)
def test_the_examples_run(page):
    shutil.copytree(EXAMPLES, "docs/examples")
    program = [
        code
        if kind == "python"
        else f"import subprocess\nsubprocess.run({['bash', '-ec', code]}, check=True)"
        for kind, code in blocks(page, "python", "sh")
    ]
    Path("examples.py").write_text("\n".join(program), "utf-8")
    search_path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        [sys.executable, "examples.py"],
        env=os.environ | {"PATH": search_path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]


def test_the_configuration_examples_load():
    examples = [
        code for page in PAGES for _, code in blocks(page, "toml") if "[project" not in code
    ]
    assert examples
    for code in examples:
        Path("uaef.toml").write_text(code, "utf-8")
        assert Config.load().model_fields_set


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
