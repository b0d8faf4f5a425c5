"""Work on many files, on this machine's cores or on a Dask cluster.

joblib would run ahead of a slow reader without limit, and is slower on quick items: see
``benchmarks/parallel.py``.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import islice
from time import perf_counter
from typing import Any

from joblib import cpu_count

from fruitlib.errors import InputError, UsageError

config = {"scheduler": ""}  # the Dask scheduler of a notebook that `fruitlib run` executes
TASK, MOST = 0.02, 16  # the seconds of work that make a task, and the most items in one
PATIENCE = 15  # seconds to wait for a scheduler, and then for its first worker


@contextmanager
def workers(scheduler: str) -> Iterator[tuple[Executor, int, int]]:
    """An executor, how many tasks it runs at once, and the fewest items that are worth sending."""
    if not scheduler:
        with ThreadPoolExecutor(cpu_count()) as pool:
            yield pool, cpu_count(), 1
        return
    try:
        from distributed import Client
    except ImportError:
        raise UsageError(
            "A scheduler needs Dask. Install fruitlib with its extra [dask]."
        ) from None
    try:
        client = Client(scheduler, timeout=PATIENCE, set_as_default=False)
    except OSError, ValueError:
        raise InputError(f"No Dask scheduler answers at {scheduler}. Check the address.") from None
    with client:
        try:
            client.wait_for_workers(1, PATIENCE)
        except TimeoutError:
            raise InputError(f"{scheduler} has no workers. Start one with `dask worker`.") from None
        yield client.get_executor(pure=False), sum(client.nthreads().values()), 8


def _attempt(work: Callable, items: list) -> tuple[list, float]:
    results, start = [], perf_counter()
    for item in items:
        try:
            results.append(work(item))
        except InputError as error:
            results.append(type(error)(str(error)))  # its traceback would keep the pixels alive
    return results, perf_counter() - start


def attempts(work: Callable, items: Iterable, scheduler: str | None = None) -> Iterator:
    """Yield `work` of each item in order, or the InputError that it raised.

    Only a few items are in hand at once, so there may be any number. An empty `scheduler` keeps
    the work here, and None leaves the choice to `config`.
    """
    with workers(config["scheduler"] if scheduler is None else scheduler) as (pool, slots, least):
        items, waiting, size = iter(items), deque[Future](), least
        while batch := list(islice(items, size)):
            waiting.append(pool.submit(_attempt, work, batch))
            while waiting and (len(waiting) > 4 * slots or waiting[0].done()):
                results, seconds = waiting.popleft().result()
                # Handing over a task has a price, so quick items go several at a time.
                size = max(least, min(MOST, int(TASK * len(results) / (seconds + 1e-6))))
                yield from results
        while waiting:
            yield from waiting.popleft().result()[0]


def refuse_any(results: Iterable) -> None:
    """Raise one error that names all the refusals among some `attempts`."""
    if errors := [str(result) for result in results if isinstance(result, InputError)]:
        raise InputError(f"{len(errors)} file(s) cannot be used.\n" + "\n".join(errors[:20]))


def read_each(read: Callable[[Any], Any], items: Iterable, scheduler: str | None = None) -> list:
    """Call `read` on each item, side by side. One error names all the files that it refuses."""
    results = list(attempts(read, items, scheduler))
    refuse_any(results)
    return results
