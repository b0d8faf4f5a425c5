import pytest

from fruitlib.errors import UsageError
from fruitlib.parameters import check

DEFAULTS = {"real": True, "seed": 0, "rate": 0.5, "name": "", "budget": "quick"}


def test_values_take_the_type_of_their_default():
    checked = check({"real": "false", "seed": "3", "rate": 1, "name": 10}, DEFAULTS)
    assert list(map(repr, checked.values())) == ["False", "3", "1.0", "'10'"]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"sed": 1}, "Use real, seed, rate, name, budget"),
        ({"seed": 1.5}, "whole number"),
        ({"seed": "-1"}, "whole number"),
        ({"real": "maybe"}, "true or false"),
        ({"budget": "fast"}, "quick or full"),
    ],
)
def test_wrong_parameters_are_refused(given, message):
    with pytest.raises(UsageError, match=message):
        check(given, DEFAULTS)
