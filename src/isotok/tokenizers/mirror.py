"""What an adopted backend holds: its state in isotok, which follows each change.

Threads that find the same change may each build an engine, and either will do. Nothing here holds
on to the backend, which holds its mirror.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from threading import RLock
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from isotok.errors import warn
from isotok.importing import import_lock
from isotok.standin.demand import Demand, Effort
from isotok.standin.hooks import Hooks
from isotok.tokenizers import parts as backend_parts
from isotok.tokenizers.history import History
from isotok.tokenizers.parts import PARTS, Parts, Refusal

if TYPE_CHECKING:
    from isotok.tokenizers.original import Original
    from isotok.tokenizers.state import State

KEY = "_isotok"  # in the backend's own dictionary, which its copies and pickles leave out
_LIBRARY_SPEED = 3  # characters a microsecond
_MOST_STATES = 8
_everyones: WeakValueDictionary[int, Mirror] = WeakValueDictionary()


def mirror_of(backend: Any) -> Mirror | None:
    mirror: Mirror | None = getattr(backend, "__dict__", {}).get(KEY)
    return mirror


def all_mirrors() -> Iterator[Mirror]:
    return filter(None, (reference() for reference in _everyones.valuerefs()))


def _unlock_all() -> None:
    for mirror in all_mirrors():
        mirror.settings_lock = RLock()


if hasattr(os, "register_at_fork"):  # a thread that holds a lock does not come along
    os.register_at_fork(after_in_child=_unlock_all)


class Reading:
    """The parts as they were at these `stamps`, and the state or the refusal that came of them.

    `plans` are those of the state, for whoever makes one.
    """

    def __init__(self, stamps: dict[str, object], effort: Effort) -> None:
        self.stamps, self.effort = stamps, effort
        self.parts: Parts | None = None
        self.state: State | None = None
        self.plans: dict[Any, Any] = {}
        self.refusal = ""
        # Some classes swap stages back and forth in each call, as for a source and a target text.
        self.earlier: dict[tuple[object, ...], tuple[State, dict[Any, Any]]] = {}


class Mirror:
    """`ready` has the plans that fit the backend as it is now, its truncation and padding included.

    Each change replaces `ready`, and the stamps of the parts that it may have touched. So whoever
    takes these first, and reads the backend after that, files nothing stale.
    """

    def __init__(self, backend: Any, hooks: Hooks) -> None:
        self.ready: dict[Any, Any] = {}
        self.history = History(backend)
        self.settings_lock = RLock()  # for a caller that stores settings and then encodes
        self._original: Original | None = None
        self.tell: Callable[[str], None] = Teller("tokenizers runs a tokenizer")
        self._hooks, self._stamps = hooks, dict.fromkeys(PARTS, object())
        self._demand, self._effort = Demand(_LIBRARY_SPEED), Effort.NONE
        self._reading = Reading({}, Effort.NONE)
        _everyones[id(self)] = self

    def note_change(self, *parts: str) -> None:
        if parts:
            self._stamps = self._stamps | dict.fromkeys(parts, object())
        self.ready = {}

    @property
    def refusal(self) -> str:
        """Why the library ran the backend when it was last read, if that was not by choice."""
        return self._reading.refusal

    def run_in_its_place(self, original: Original) -> None:
        self._original = original
        self.note_change(*PARTS)

    def insist(self) -> None:
        """Do not wait for demand."""
        self._effort = Effort.COMPILE

    def started(self, backend: Any) -> State | None:
        self.insist()
        return self.reading(backend).state

    def reading(self, backend: Any, characters: int | None = None) -> Reading:
        """It has no state if the library is to do the work. `characters` count as demand."""
        self._hooks.install()
        if characters is not None and self._effort < Effort.COMPILE:
            self._effort = self._demand.effort(characters, backend.get_vocab_size(False))
        reading, effort = self._reading, self._effort
        has_waited = not (reading.state or reading.refusal) and reading.effort < effort
        if effort and (has_waited or reading.stamps is not self._stamps):
            reading = self._reading = self._read(backend, reading)
        if reading.refusal:
            self.tell(reading.refusal)
        return reading

    def _read(self, backend: Any, last: Reading) -> Reading:
        reading = Reading(self._stamps, self._effort)
        touched = {part for part in PARTS if reading.stamps[part] is not last.stamps.get(part)}
        try:
            reading.parts = parts = backend_parts.read(
                backend, self.history.amend, last.parts, touched
            )
            if last.parts and _has_same_tokens(last.parts, parts):
                reading.earlier = dict(list(last.earlier.items())[-_MOST_STATES:])
            key = (*parts.stages.values(), parts.template_room)
            if key not in reading.earlier:
                if (new := self._new_state(parts)) is None:
                    return reading
                reading.earlier[key] = new, {}
            state, plans = reading.earlier[key] = reading.earlier.pop(key)  # now the latest
            if touched - {"post_processor"} or not last.state:
                self.history.check_spellings(backend, parts.added, parts.normalizer)
                state.check_added_tokens(backend, self._hooks.theirs(type(backend), "decode"))
            else:
                state.decodes = last.state.decodes
            reading.state, reading.plans = state, plans
        except Refusal as refusal:
            reading.refusal = str(refusal)
        return reading

    def _new_state(self, parts: Parts) -> State | None:
        with import_lock:
            from isotok.tokenizers.engines import pipeline_of
            from isotok.tokenizers.state import State

        pipeline = pipeline_of(parts, self._original, self._effort == Effort.COMPILE)
        return State(pipeline, parts) if pipeline else None


class Teller:
    """Warns that the library does the work, once for each reason."""

    def __init__(self, fact: str) -> None:
        self._fact = fact
        self._told: set[str] = set()

    def __call__(self, reason: str) -> None:
        if reason not in self._told:
            self._told.add(reason)
            warn(f"{self._fact}, not isotok: {reason}")


def _has_same_tokens(one: Parts, other: Parts) -> bool:
    return one.model is other.model and (one.added is other.added or one.added == other.added)
