"""Each decoder as a stage that is fed a few tokens at a time.

Invariant: what a stage has given out is the start of what the decoder would give for the whole
list, however that list goes on. Until a decoder fuses the tokens, stages pass on tokens; from there
on they pass on pieces of the one text. A stage works on a token a bounded number of times.

One exception: a bad fallback byte does not take back the characters before it.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from os.path import commonprefix
from typing import Protocol

from isotok.reference import decoders as reference
from isotok.reference import text_fixes
from isotok.spec import decoders
from isotok.unicode.byte_symbols import from_symbols

_ESCAPE = "surrogateescape"  # gives one character for each bad byte


class Stage(Protocol):
    def __call__(self, item: str, /) -> list[str]:
        """Take one token or piece, and give what is settled by it."""

    def end(self) -> list[str]:
        """Give what was held back."""


def feed(stages: Sequence[Stage], items: list[str], last: bool) -> str:
    for stage in stages:
        items = [given for item in items for given in stage(item)]
        if last:
            items += stage.end()
    return "".join(items)


def of_decoder(decoder: decoders.Decoder | None, errors: str) -> list[Stage]:
    if decoder is None:
        return [_Spacing()]
    steps = list(reference.in_order(decoder))
    joiners = decoders.Fuse | decoders.ByteLevel
    joint = next((i for i, step in enumerate(steps) if isinstance(step, joiners)), len(steps))
    on_text = list(_on_text(steps[joint + 1 :]))
    if decoders.ByteLevel() in steps[joint : joint + 1]:
        return [*_on_tokens(steps[:joint], errors, may_split=False), _ByteLevel(errors), *on_text]
    return [*_on_tokens(steps[:joint], errors, may_split=errors != "strict"), *on_text]


def _on_tokens(steps: Sequence[decoders.Decoder], errors: str, may_split: bool) -> Iterator[Stage]:
    """If it `may_split`, the last stage may give a token in several pieces."""
    for index, step in enumerate(steps):
        rest = tuple(steps[index + 1 :])
        match step:
            case decoders.ByteFallback() if may_split and all(
                map(reference.goes_by_character, rest)
            ):
                yield _Characters(decoders.Sequence(rest))
                return
            case decoders.ByteFallback():
                yield _ByteRuns(errors)
            case decoders.Replace(pattern, content) if pattern.source and not pattern.is_regex:
                yield _ReplacingInTokens(pattern.source, content)
            case decoders.BPEDecoder():
                yield _AllButLast(step, may_split and not rest)
            case _:
                yield _TokenByToken(step)


def _on_text(steps: Sequence[decoders.Decoder]) -> Iterator[Stage]:
    for index, step in enumerate(steps):
        match step:
            case decoders.Fuse():
                pass
            case decoders.Strip(content, start, 0):
                yield _StrippingStart(content, start)
            case decoders.Metaspace(mark, scheme):
                yield Replacing(mark, " " if scheme == "never" else "")
            case decoders.Replace(pattern, content) if pattern.source and not pattern.is_regex:
                yield Replacing(pattern.source, content)
            case _:
                yield _whole(decoders.Sequence(tuple(steps[index:])))
                return


def _whole(step: decoders.Decoder) -> Stage:
    return _AtTheEnd(lambda text: reference.decode(step, [text]))


def of_fix(name: str) -> list[Stage]:
    """One of `text_fixes`."""
    if name == "word_ends":
        return [Replacing(text_fixes.WORD_END, " "), _Trimming()]
    return [_Timestamps()]


class _HoldsNothing:
    def end(self) -> list[str]:
        return []


class _Spacing(_HoldsNothing):
    """Without a decoder, tokens are joined by spaces."""

    _gap = ""

    def __call__(self, token: str) -> list[str]:
        gap, self._gap = self._gap, " "
        return [gap + token]


class _TokenByToken(_HoldsNothing):
    """A decoder that looks at a token, and at most at the one before it."""

    def __init__(self, step: decoders.Decoder) -> None:
        self._step = step
        self._before: list[str] = []

    def __call__(self, token: str) -> list[str]:
        before, self._before = self._before, [token]
        known = len(reference.run(self._step, before))
        return reference.run(self._step, [*before, token])[known:]


class _ReplacingInTokens(_HoldsNothing):
    """SentencePiece models have this step, and the reference's is slow, as it tracks offsets."""

    def __init__(self, old: str, new: str) -> None:
        self._old, self._new = old, new

    def __call__(self, token: str) -> list[str]:
        return [token.replace(self._old, self._new)]


class _AllButLast:
    """A decoder that treats the last token differently, so that each waits for the next."""

    def __init__(self, step: decoders.Decoder, may_split: bool) -> None:
        self._step, self._may_split = step, may_split
        self._if_more: list[str] = []
        self._if_last: list[str] = []

    def __call__(self, token: str) -> list[str]:
        settled = self._if_more
        if_more, if_last = reference.run(self._step, [token, token])
        sure = commonprefix([if_more, if_last]) if self._may_split else ""
        self._if_more, self._if_last = [if_more[len(sure) :]], [if_last[len(sure) :]]
        return [*settled, sure] if sure else settled

    def end(self) -> list[str]:
        return self._if_last


class _Characters:
    """ByteFallback and the steps `after` it. A character comes out as soon as it is whole."""

    def __init__(self, after: decoders.Decoder) -> None:
        self._after = after
        self._count = 0  # of tokens so far; a run of bytes is one
        self._run: bytes | None = None

    def __call__(self, token: str) -> list[str]:
        if (byte := reference.byte_of(token)) is None:
            broken = self.end()
            self._count += 1
            return [*broken, self._edited(token)]
        self._count += self._run is None
        whole, self._run = _split_unfinished((self._run or b"") + bytes([byte]))
        return [self._edited(re.sub("[\udc80-\udcff]", "\ufffd", whole.decode(errors=_ESCAPE)))]

    def end(self) -> list[str]:
        run, self._run = self._run, None
        return [self._edited("\ufffd" * len(run or b""))]

    def _edited(self, text: str) -> str:
        return reference.run(self._after, ["", text] if self._count > 1 else [text])[-1]


def _split_unfinished(data: bytes) -> tuple[bytes, bytes]:
    """The second part is the start of a character, or empty."""
    for size in range(min(len(data), 3), 0, -1):
        try:
            data[-size:].decode()
        except UnicodeDecodeError as error:
            if error.start == 0 and error.reason == "unexpected end of data":
                return data[:-size], data[-size:]
    return data, b""


class _ByteRuns:
    """One bad byte turns a whole run of byte tokens into U+FFFD, so a run waits for its end."""

    def __init__(self, errors: str) -> None:
        self._errors = errors
        self._run: list[str] = []

    def __call__(self, token: str) -> list[str]:
        if reference.byte_of(token) is None:
            return [*self.end(), token]
        self._run.append(token)
        return []

    def end(self) -> list[str]:
        run, self._run = self._run, []
        if not run:
            return []
        if self._errors == "strict":
            bytes(reference.byte_of(token) or 0 for token in run).decode()
        return reference.run(decoders.ByteFallback(), run)


class _ByteLevel:
    def __init__(self, errors: str) -> None:
        self._errors, self._unfinished = errors, b""

    def __call__(self, token: str) -> list[str]:
        data = self._unfinished + (from_symbols(token) or token.encode())
        whole, self._unfinished = _split_unfinished(data)
        return [whole.decode(errors=self._errors)]

    def end(self) -> list[str]:
        return [self._unfinished.decode(errors=self._errors)]


class Replacing:
    """`str.replace`, holding back an end that could grow into `old`."""

    def __init__(self, old: str, new: str) -> None:
        self._old, self._new, self._held = old, new, ""

    def __call__(self, piece: str) -> list[str]:
        *parts, rest = (self._held + piece).split(self._old)
        starts = range(max(0, len(rest) - len(self._old) + 1), len(rest) + 1)
        cut = next(start for start in starts if self._old.startswith(rest[start:]))
        self._held = rest[cut:]
        return [self._new.join([*parts, rest[:cut]])]

    def end(self) -> list[str]:
        return [self._held]


class _StrippingStart(_HoldsNothing):
    def __init__(self, content: str, count: int) -> None:
        self._content, self._left = content, count

    def __call__(self, piece: str) -> list[str]:
        cut = min(self._left, len(piece) - len(piece.lstrip(self._content)))
        self._left = self._left - cut if cut == len(piece) else 0
        return [piece[cut:]]


class _Trimming(_HoldsNothing):
    """`str.strip`: whitespace waits for something to follow it."""

    def __init__(self) -> None:
        self._spaces: list[str] | None = None  # None until the text has begun

    def __call__(self, piece: str) -> list[str]:
        piece = piece.lstrip() if self._spaces is None else piece
        body = piece.rstrip()
        if not body:
            if self._spaces is not None:
                self._spaces.append(piece)
            return []
        spaces, self._spaces = self._spaces or [], [piece[len(body) :]]
        return [*spaces, body]


class _Timestamps:
    """Hold back an end that could grow into a stamp such as `<|1.20|>`."""

    _UNFINISHED = re.compile(r"<(\|(\d+(\.(\d+\|?)?)?)?)?\Z")

    def __init__(self) -> None:
        self._held: list[str] = []

    def __call__(self, piece: str) -> list[str]:
        """A long number is not searched again and again."""
        if not piece:
            return []
        if self._held and self._held[-1][-1].isdecimal() and piece.isdecimal():
            self._held.append(piece)
            return []
        text = "".join([*self._held, piece])
        unfinished = self._UNFINISHED.search(text)
        self._held = [unfinished[0]] if unfinished else []
        return [
            text_fixes.apply(["timestamps"], text[: unfinished.start() if unfinished else None])
        ]

    def end(self) -> list[str]:
        return self._held


class _AtTheEnd:
    """A change that needs the whole text."""

    def __init__(self, change: Callable[[str], str]) -> None:
        self._change = change
        self._pieces: list[str] = []

    def __call__(self, piece: str) -> list[str]:
        self._pieces.append(piece)
        return []

    def end(self) -> list[str]:
        return [self._change("".join(self._pieces))]
