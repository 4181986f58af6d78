"""The key of the compile cache follows every module that a kernel is built from."""

import ast
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import ogive

SOURCE = Path(ogive.__file__).parent
COMPILED = [
    path for path in SOURCE.rglob("*.py") if "compiled.jit import" in path.read_text("utf-8")
]
KERNELS = [
    path for path in COMPILED if re.search(r"^@(kernel|inline)", path.read_text("utf-8"), re.M)
]
KEY = "from ogive.model.kernels.evaluate import evaluate as k; print(k.py_func.__qualname__)"


def key(folder):
    command = [sys.executable, "-B", "-c", KEY]
    return subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout


def test_the_key_changes_with_what_a_kernel_imports_and_with_nothing_else(tmp_path):
    shutil.copytree(SOURCE, tmp_path / "ogive", ignore=shutil.ignore_patterns("__pycache__"))
    keys = [key(tmp_path)]
    for name in "reports/summary.py", "compiled/sigmoid.py", "compiled/arrays.py":
        with (tmp_path / "ogive" / name).open("a") as file:
            file.write("# A change.\n")
        keys.append(key(tmp_path))
    assert keys[0] == keys[1]
    assert len(set(keys)) == 3


@pytest.mark.parametrize("path", KERNELS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_kernels_import_names_and_not_modules(path):
    """The key follows only lines of the form `from ogive.module import name`."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom) and (node.level or node.module.startswith("ogive")):
            assert (node.level, node.col_offset) == (0, 0)
            assert SOURCE.parent.joinpath(*node.module.split(".")).with_suffix(".py").is_file()
        assert not (isinstance(node, ast.Import) and node.names[0].name.startswith("ogive"))
