"""The progress bar of ``verbose``."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

WIDTH = 30


def _draw(stage: str, done: int, total: int) -> None:
    bar = "#" * (WIDTH * done // max(total, 1))
    print(
        f"\r{stage:>12} [{bar:{WIDTH}}] {f'{done}/{total}':15}", end="", file=sys.stderr, flush=True
    )


@contextmanager
def progress_bar(is_shown: bool) -> Iterator[Callable[[str, int, int], None] | None]:
    """The function that redraws the bar, if there is to be one."""
    try:
        yield _draw if is_shown else None
    finally:
        if is_shown:
            print(file=sys.stderr)
