"""Start isotok for an adopted encoding, once that is worth it."""

from __future__ import annotations

import os
from inspect import unwrap
from typing import TYPE_CHECKING, Any

from tiktoken import Encoding

from isotok.errors import SpecError, warn
from isotok.importing import import_lock
from isotok.request import LITERAL
from isotok.runtime import engines
from isotok.standin import DECLINED
from isotok.standin.demand import Demand, Effort
from isotok.tiktoken.encoder import Encoder

if TYPE_CHECKING:
    from isotok.engine import Engine
    from isotok.source import Source

# The last two are what a release with other insides would raise.
_REFUSED = (*DECLINED, ImportError, AttributeError, LookupError)
_SPEED = 8  # of tiktoken, in characters a microsecond
_LEAST_SIZE = 100_000  # probing tiktoken's classes of characters takes as long as so many entries
_SAMPLE = " It'S 12345  DON'T\r\n\n\tx=[ﬁ½ſ]; e\u0301İ ǅΣ 灯台の光 한글 नमस्ते 👩‍🔬\x00\x85\xa0 "


class Starter:
    """`ready` is the encoder, once there is one."""

    def __init__(self, encoding: Any) -> None:
        self.ready: Encoder | None = None
        self._made_from = _makings(encoding)
        self._size = max(len(getattr(encoding, "_mergeable_ranks", ())), _LEAST_SIZE)
        self._demand, self._tried = Demand(_SPEED), Effort.NONE
        self._busy_process = 0  # no lock: other threads go on with tiktoken, and a fork is safe

    def encoder(self, encoding: Encoding, *texts: object) -> Encoder | None:
        """For a call that is about to be made."""
        if self._tried < Effort.COMPILE:
            characters = sum(len(text) for text in texts if isinstance(text, str))
            effort = self._demand.effort(characters, self._size)
            if effort > self._tried and self._busy_process != os.getpid():
                self._start(encoding, effort)
        return self.ready

    def runs(self, encoding: Encoding) -> bool:
        if self._tried < Effort.COMPILE:
            self._start(encoding, Effort.COMPILE)
        return bool(self.ready) and _makings(encoding) == self._made_from

    def _start(self, encoding: Encoding, effort: Effort) -> None:
        self._busy_process = os.getpid()
        try:
            if _makings(encoding) != self._made_from:
                raise ValueError("the program has changed its insides")
            if encoder := _started(encoding, effort):
                self.ready, effort = encoder, Effort.COMPILE
            self._tried = max(self._tried, effort)
        except _REFUSED as reason:
            self._tried = Effort.COMPILE
            warn(f"tiktoken runs the encoding {encoding.name!r} without isotok: {reason}")
        finally:
            self._busy_process = 0

    def __reduce__(self) -> tuple[Any, ...]:
        """For a subclass that pickles its whole dictionary: it must load without isotok."""
        return bool, ()


def _makings(encoding: Encoding) -> tuple[object, object]:
    return getattr(encoding, "_core_bpe", None), getattr(encoding, "_pat_str", None)


def _started(encoding: Encoding, effort: Effort) -> Encoder | None:
    with import_lock:
        from isotok.formats.encoding import source_of, special_ids_of

    engines.has_kernel(required=True)
    try:
        matched = special_ids_of(encoding)
        engine = _engine(source_of(encoding, matched), effort)
    except SpecError:  # without special tokens, it still serves the texts that have none
        matched = {}
        engine = _engine(source_of(encoding, matched), effort)
    if engine is None:
        return None
    encoder = Encoder(engine, encoding, matched)
    _compare(encoder, encoding)
    return encoder


def _engine(source: Source, effort: Effort) -> Engine | None:
    if effort < Effort.COMPILE:
        with import_lock:
            from isotok.native import stored

        found = stored.start(source, engines.usable_cores())
        return found[0] if found else None
    started = engines.start(source, "native", None)
    if started.python_stages:
        raise ValueError(f"the kernel cannot run {'; '.join(started.python_stages)}")
    return started.engine


def _compare(encoder: Encoder, encoding: Encoding) -> None:
    """A guard against a release, or a program, that has changed how texts are encoded."""
    ordinary = unwrap(Encoding.encode_ordinary)(encoding, _SAMPLE)
    general = unwrap(Encoding.encode)(encoding, _SAMPLE, disallowed_special=())
    if not encoder.engine.encode(_SAMPLE, False, LITERAL) == ordinary == general:
        raise ValueError("the two give different ids for a sample text")
