import time
from itertools import count, islice

import pytest

from fruitlib import InputError
from fruitlib.parallel import attempts, read_each


def test_results_keep_their_order_and_few_items_are_in_hand():
    def slow(number):
        time.sleep(0.002 * (number % 3))
        return number

    items = count()
    assert list(islice(attempts(slow, items), 50)) == list(range(50))
    assert next(items) < 2000


def test_one_error_names_every_refusal_and_a_fault_is_not_hidden():
    def picky(number):
        if number % 2:
            raise InputError(f"odd {number}")
        return 1 / (number - 8)

    with pytest.raises(InputError, match=r"2 file.*\nodd 1\nodd 3"):
        read_each(picky, range(5))
    with pytest.raises(ZeroDivisionError):
        read_each(picky, [8])
