"""fruitlib's parallel map beside joblib's, on items that only wait, so that cores do not matter."""

from collections.abc import Callable, Iterable, Iterator
from itertools import count
from time import perf_counter, sleep

from joblib import Parallel, delayed

from fruitlib.parallel import attempts


def joblibs(work: Callable, items: Iterable) -> Iterator:
    return Parallel(-1, prefer="threads", return_as="generator")(map(delayed(work), items))


for name, mapped in {"joblib": joblibs, "fruitlib": attempts}.items():
    start = perf_counter()
    for _ in range(50):
        assert list(mapped(abs, range(20))) == list(range(20))
    short = (perf_counter() - start) / 50

    start = perf_counter()
    assert sum(mapped(abs, range(50_000))) == sum(range(50_000))
    each = (perf_counter() - start) / 50_000

    taken = count()
    results = mapped(abs, (next(taken) for _ in range(20_000)))
    next(results)
    sleep(1)  # a slow reader
    ahead = next(taken)
    list(results)
    print(
        f"{name}: {1e3 * short:.1f} ms a short call, {1e6 * each:.0f} µs an item, {ahead:,} ahead"
    )
