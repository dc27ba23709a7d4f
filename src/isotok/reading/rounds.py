"""Hand the kernel a text that is too long to hold."""

from collections.abc import Callable, Iterable


def in_rounds(blocks: Iterable[str], take: Callable[[str, int, bool], int]) -> None:
    """`take(text, start, ends)` works from `start` to a seam, or to the end if the text `ends`.

    It returns where it stopped, and the rest is held for the next round.
    """
    held, start, left_over = "", 0, 0
    for block in blocks:
        held += block
        if len(held) < 2 * left_over:  # a text with no cuts is not searched again and again
            continue
        if stop := take(held, start, False):
            held, start = held[stop - 1 :], 1  # place 0 would pass for the start of the text
        left_over = len(held)
    take(held, start, True)
