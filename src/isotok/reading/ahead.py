"""Go on reading while other threads work on what has been read."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from typing import Any


def in_pool(
    pool: Executor, ahead: Callable[[], int], function: Callable[[Any], Any], items: Iterable[Any]
) -> Iterator[Any]:
    """As `map`, also in which fault of the input comes first, with `ahead()` items in the pool."""
    waiting: deque[Future[Any]] = deque()
    remaining, fault = iter(items), None
    while True:
        try:
            waiting.append(pool.submit(function, next(remaining)))
        except StopIteration:
            break
        except ValueError as error:
            fault = error
            break
        while len(waiting) >= ahead():
            yield waiting.popleft().result()
    while waiting:
        yield waiting.popleft().result()
    if fault:
        raise fault
