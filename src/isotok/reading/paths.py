"""The files that a path, a folder, a glob or a URI stands for."""

import errno
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import NamedTuple

from isotok.reading.stores import Entry, Local, Store, Type, store_of

_FROM_FIRST_WILDCARD = re.compile(r"[^/]*[*?[].*", re.DOTALL)


class Listing(NamedTuple):
    store: Store
    entries: list[Entry]  # by path
    is_one_file: bool  # and not a folder or a glob that has one


def listing(argument: str, out: str | None = None) -> Listing:
    """Hidden names and the folder `out` are passed over, unless `argument` spells them out."""
    store, root, pattern = _located(argument)
    entry = store.entry(root) if argument else None
    if entry is None:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), argument)
    if not pattern and entry.type in (Type.FILE, Type.STREAM):
        return Listing(store, [entry], is_one_file=True)
    walk = _Walk(store, out and os.path.realpath(out))
    found = set(walk.files(entry, [step for step in pattern.split("/") if step]))
    return Listing(store, sorted(found), is_one_file=False)


def _located(argument: str) -> tuple[Store, str, str]:
    """The store, the path up to any wildcard, and the pattern that follows."""
    exact = os.path.lexists(argument) or ("://" in argument and "?" in argument)  # a URI's options
    wild = None if exact else _FROM_FIRST_WILDCARD.search(argument)
    root, pattern = (argument[: wild.start()], wild[0]) if wild else (argument, "")
    store, root = store_of(root) if "://" in root else (Local(), root)
    return store, root, pattern


@dataclass(frozen=True, slots=True)
class _Walk:
    store: Store
    out: str | None

    def files(
        self, entry: Entry, steps: Sequence[str], above: Sequence[str] = ()
    ) -> Iterator[Entry]:
        """Those that `steps` lead to from `entry`. A folder at their end stands for all in it."""
        if entry.type is Type.BROKEN_LINK:
            target = os.readlink(entry.path)
            raise FileNotFoundError(f"{entry.path}: a link to {target}, which does not exist")
        if entry.type is not Type.FOLDER:
            if all(step == "**" for step in steps):
                yield entry
        elif steps and steps[0] != "**":
            for child in self._matches(entry.path, steps[0]):
                yield from self.files(child, steps[1:], above)
        else:
            if (place := self._place(entry.path)) in above:
                raise ValueError(f"{entry.path}: a link to a folder that it is in")
            children = self._visible(entry.path, deep=True)
            if steps[1:]:
                yield from self.files(entry, steps[1:], above)
            for child in children:
                yield from self.files(child, steps, [*above, place])

    def _matches(self, folder: str, step: str) -> list[Entry]:
        """A name that exists, such as `set[1]`, is no pattern."""
        if "*" not in step and (exact := self.store.entry(os.path.join(folder, step))):
            return [exact]
        visible = self._visible(folder, deep=False)
        return [entry for entry in visible if fnmatchcase(os.path.basename(entry.path), step)]

    def _visible(self, folder: str, deep: bool) -> list[Entry]:
        return [
            entry
            for entry in self.store.entries(folder, deep)
            if not os.path.basename(entry.path).startswith(".")
            if entry.type is not Type.FOLDER or self._place(entry.path) != self.out
        ]

    def _place(self, folder: str) -> str:
        """The same for every path to it."""
        return self.store.scheme + folder if self.store.scheme else os.path.realpath(folder)
