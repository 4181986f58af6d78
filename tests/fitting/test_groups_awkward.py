"""Awkward groups end in a finite result or a clear error."""

import numpy as np
from matplotlib import pyplot

import ogive
from tests.test_awkward_inputs import (
    RUNS,
    attempt,
    awkward_curve,
    awkward_options,
    check_fit,
    pick,
    share_checked,
)


def test_fit_groups_and_all_that_follows_from_it(tmp_path):
    def case(rng):
        x, y = awkward_curve(rng, pick(rng, 9, 20, 31, 60))
        options = awkward_options(rng, x, y) | {"units": pick(rng, None, 1, 1, 2)}
        if "sigma" not in options:
            options["noise"] = pick(
                rng, *["auto"] * 4, "constant", "proportional", "correlated", "counts"
            )
        groups = pick(rng, np.arange(len(x)) % 2, rng.integers(0, 3, len(x)), np.arange(len(x)) < 2)
        shared = [name for name in ("offset", "height", "midpoint") if rng.random() < 0.4]
        joint = attempt(ogive.fit_groups, x, y, groups, shared=shared, **options)
        if joint is None:
            return False
        first, last = joint.groups[0], joint.groups[-1]
        check_fit(joint[last], x, rng, tmp_path)
        value, lower, upper = joint.compare(first, last)
        assert lower <= value <= upper
        assert "nan" not in joint.summary()
        if simpler := attempt(ogive.fit_groups, x, y, groups, shared=[*shared, "width"], **options):
            test = attempt(joint.test, simpler)
            assert test is None or 0 <= test.p <= 1
        if rng.random() < 0.05:
            pyplot.close(joint.plot())
        return True

    assert share_checked(case, RUNS // 3) > 0.4
