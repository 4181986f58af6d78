"""The compile cache: its key follows what a kernel is built from, and damage does no harm."""

import ast
import os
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


@pytest.fixture
def evaluate(tmp_path):
    """Run a kernel in a new process with its own cache, and tell whether it had to be compiled."""
    code = "import ogive; print(ogive.Network([1], [0], [2])([0.0])[0])"

    def evaluate(before="", **variables):
        variables |= {"NUMBA_CACHE_DIR": str(tmp_path)}
        command = [sys.executable, "-B", "-c", before + code]
        done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
        assert done.stdout == "1.0\n", done.stderr
        return "compiling" in done.stderr

    return evaluate


def test_a_damaged_cache_costs_one_compilation(evaluate, tmp_path):
    assert evaluate()
    for suffix, damage in [
        ("nbi", lambda content: b""),
        ("nbc", lambda content: content[: len(content) // 2]),
        ("nbc", lambda content: content[:600] + bytes(400) + content[1000:]),
    ]:
        for path in tmp_path.rglob(f"*.{suffix}"):
            path.write_bytes(damage(path.read_bytes()))
        assert evaluate()
    assert not evaluate()


def test_a_cache_that_cannot_be_written_costs_a_compilation(evaluate):
    pytest.importorskip("resource")
    assert evaluate("import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (1000, 1000)); ")


def test_a_disabled_compiler_is_named(evaluate):
    with pytest.raises(AssertionError, match=r"ImportError: .* unset NUMBA_DISABLE_JIT"):
        evaluate(NUMBA_DISABLE_JIT="1")
