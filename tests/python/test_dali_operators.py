"""Each of fl.compat.dali's operators, against DALI's."""

import re

import numpy as np
import pytest

from feedline.compat.dali._operators import OLD_NAMES, operators
from originals.dali_cases import RANDOM, TOLERANCES, lines
from originals.dali_runs import TESTS, dalis_results, distance, expression_result

PACKAGE = "feedline.compat.dali"


@pytest.fixture(scope="module")
def original():
    return dalis_results("operators", None)


@pytest.mark.parametrize(
    ("expression", "tolerance"),
    [(line, tolerance) for tolerance, text in TOLERANCES.items() for line in lines(text)],
)
def test_gives_what_dali_gives(expression, tolerance, original):
    forms, arrays = expression_result(PACKAGE, expression)
    assert forms == original[expression][0]
    for number, (ours, theirs) in enumerate(zip(arrays, original[expression][1], strict=True)):
        assert ours.shape == theirs.shape, f"output {number // 2}"
        np.testing.assert_allclose(
            np.float64(ours), np.float64(theirs), 0, tolerance, err_msg=f"output {number // 2}"
        )


@pytest.mark.parametrize("expression", lines(RANDOM))
def test_draws_as_dali_draws(expression, original):
    """By Kolmogorov and Smirnov's test, which two equal distributions fail once in 10,000 times."""
    forms, arrays = expression_result(PACKAGE, expression, is_random=True)
    assert forms == original[expression][0]
    slack = 1.001 if "image" in expression else 1e-4
    for number, (ours, theirs) in enumerate(zip(arrays, original[expression][1], strict=True)):
        assert distance(ours, theirs, slack) <= 0.08, f"output {number}"


def test_every_operator_is_compared():
    programs = [path.read_text() for path in (TESTS / "dali_programs").glob("*.py")]
    used = set(
        re.findall(r"(?:fn\.)?([\w.]+)\(", "".join([*TOLERANCES.values(), RANDOM, *programs]))
    )
    names = {name for name in operators() if not name.startswith(("readers.", "experimental."))}
    assert names - used - OLD_NAMES.keys() == {"python_function"}
