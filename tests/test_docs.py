"""The examples in the manual and the docstrings run, and its links lead somewhere."""

import doctest
import importlib
import re
import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner
from matplotlib import pyplot

from ogive.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
SOURCES = sorted((ROOT / "src").rglob("*.py"))
WITH_EXAMPLES = [path for path in SOURCES if re.search(rb">>> .*(?<!SKIP)\n", path.read_bytes())]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_page(page, tmp_path, monkeypatch):
    """Runs `python` blocks, and the `ogive` lines of `sh` blocks, in order in a new folder."""
    text = page.read_text("utf-8")
    for target in re.findall(r"\]\(([^)#:]+)[)#]", text):
        assert (page.parent / target).exists(), target
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__manual__"}
    for language, block in re.findall(
        r"^```(python|sh)\n(.*?)^```", text, re.DOTALL | re.MULTILINE
    ):
        if language == "python":
            exec(compile(block, str(page), "exec"), names)
            continue
        for line in re.findall(r"^ogive (.*)", block.replace("\\\n", " "), re.MULTILINE):
            result = CliRunner().invoke(main, shlex.split(line, comments=True))
            assert result.exit_code == 0, f"ogive {line}\n{result.output}"
    pyplot.close("all")


@pytest.mark.parametrize("path", WITH_EXAMPLES, ids=lambda path: path.stem)
def test_docstrings(path):
    name = ".".join(path.relative_to(ROOT / "src").with_suffix("").parts)
    failed, tried = doctest.testmod(importlib.import_module(name.removesuffix(".__init__")))
    assert (failed, tried > 0) == (0, True)
