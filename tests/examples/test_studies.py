"""Each study's example runs, and writes every figure that its page shows."""

import re
from pathlib import Path

from examples import frozen_biases, learning

DOCS = Path(__file__).parents[2] / "docs"


def figures_on(page):
    return set(re.findall(r"\(\.\./images/(.+?)\)", (DOCS / "studies" / page).read_text("utf-8")))


def test_learning(tmp_path, capsys):
    learning.main(tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == figures_on("learning.md")
    rows = [line.split()[2:] for line in capsys.readouterr().out.splitlines() if "e-" in line]
    assert len(rows) == 16
    assert all(float(default) < float(descent) < 0.2 for descent, _, default in rows)


def test_frozen_biases(tmp_path, capsys):
    frozen_biases.main(tmp_path)
    assert {path.name for path in tmp_path.iterdir()} >= figures_on("polynomial.md") != set()
    printed = capsys.readouterr().out
    assert re.search(r"unit 2, derivative 2 +0.01458 +0.01458 +0.09296", printed)
    assert re.findall(r"article: +(holds|does not hold)", printed) == ["holds"] * 3
    # The page draws these conclusions.
    converged = re.findall(r"converged: +(holds|does not hold)", printed)
    assert (converged[0], converged[2]) == ("does not hold", "holds")
    correlations = re.search(r"^correlation +\S+ +\S+ +(\S+) +(\S+)$", printed, re.MULTILINE)
    assert all(abs(float(each)) > 0.999 for each in correlations.groups())
