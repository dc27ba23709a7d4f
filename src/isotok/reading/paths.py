"""The files that a path, a folder, a glob or a URI stands for."""

import errno
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import NamedTuple

from isotok.reading import ignored, links
from isotok.reading.stores import (
    STANDARD_INPUT,
    Entry,
    Local,
    StandardInput,
    Store,
    Type,
    joined,
    store_of,
)

_FROM_FIRST_WILDCARD = re.compile(r"[^/]*[*?[].*", re.DOTALL)
_DEEPEST = 500  # folders


class Reached(NamedTuple):
    entry: Entry
    place: str  # the same for every path to it
    link: str | None = None  # the last on the way, unless the user named it


class Listing(NamedTuple):
    store: Store
    root: Reached  # what the argument names, up to any wildcard
    files: list[Reached]  # by path

    @property
    def is_one_file(self) -> bool:
        """And not a folder or a glob that has one."""
        return self.files == [self.root]


def listings(
    arguments: Sequence[str], follow_links: bool, every_path: bool, skips_ignored: bool = False
) -> list[Listing]:
    """Hidden names are passed over, unless an argument spells them out.

    With `every_path`, a folder is listed again for each link to it.
    """
    starts = list(map(_start, arguments))
    roots = None if follow_links else [root.place for _, root, _ in starts]
    found = []
    for argument, (store, root, steps) in zip(arguments, starts, strict=True):
        walk = _Walk(store, argument, roots, every_path, skips_ignored and not store.scheme)
        files = {file.entry.path: file for file in walk.files(root, steps)}
        ignored.warn_of(walk.skipped)
        found.append(Listing(store, root, [files[path] for path in sorted(files)]))
    if not follow_links:
        reached = [file for listing in found for file in listing.files]
        inputs = {file.place for file in reached if not file.link}
        for _, place, link in reached:
            if link and place not in inputs and not links.is_of_snapshot(link, place):
                raise links.refusal(link, place, roots or ())
    return found


def _start(argument: str) -> tuple[Store, Reached, list[str]]:
    """The store, what is at the path up to any wildcard, and the steps that follow."""
    if argument == STANDARD_INPUT:
        return StandardInput(), Reached(Entry(argument, Type.STREAM), argument), []
    argument = argument.replace(os.sep, "/")
    exact = os.path.lexists(argument) or ("://" in argument and "?" in argument)  # a URI's options
    wild = None if exact else _FROM_FIRST_WILDCARD.search(argument)
    root, pattern = (argument[: wild.start()], wild[0]) if wild else (argument, "")
    store, root = store_of(root) if "://" in root else (Local(), root)
    entry = store.entry(root) if argument else None
    if entry is None:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), argument)
    place = store.scheme + root if store.scheme else links.place_of(root)
    return store, Reached(entry, place), [step for step in pattern.split("/") if step]


@dataclass(frozen=True, slots=True)
class _Walk:
    store: Store
    argument: str
    roots: Sequence[str] | None  # if a link may lead only into these
    every_path: bool
    skips_ignored: bool
    by_git: set[str] = field(default_factory=set)  # the paths that it ignores
    skipped: list[str] = field(default_factory=list)  # those of them that were met
    linked: set[tuple[str, int]] = field(default_factory=set)  # folders, and the steps left there

    def files(
        self, here: Reached, steps: Sequence[str], above: Sequence[str] = ()
    ) -> Iterator[Reached]:
        """Those that `steps` lead to from `here`. A folder at their end stands for all in it."""
        path, type = here.entry.path, here.entry.type
        if type is Type.BROKEN_LINK:
            raise FileNotFoundError(f"{path}: a link to {os.readlink(path)}, which does not exist")
        if type is not Type.FOLDER:
            if all(step == "**" for step in steps):
                yield here
        elif not self._enters(here, steps, above):
            return
        elif steps and steps[0] != "**":
            is_named = not above and "*" not in steps[0]
            for child in self._matches(path, steps[0]):
                if not is_named and os.path.normpath(child.path) in self.by_git:
                    continue
                yield from self.files(self._reached(child, here), steps[1:], above)
        else:
            children = self._visible(path, deep=True)
            if self.skips_ignored:
                children = list(self._not_ignored(path or ".", children, is_named=not above))
            if steps[1:]:
                yield from self.files(here, steps[1:], above)
            for child in children:
                yield from self.files(self._reached(child, here), steps, [*above, here.place])

    def _not_ignored(self, folder: str, children: list[Entry], is_named: bool) -> Iterator[Entry]:
        if is_named or ignored.is_repository(folder):
            self.by_git.update(ignored.ignored_in(folder))
        for child in children:
            if os.path.normpath(child.path) in self.by_git:
                self.skipped.append(child.path)
            else:
                yield child

    def _enters(self, folder: Reached, steps: Sequence[str], above: Sequence[str]) -> bool:
        _, place, link = folder
        if len(above) > _DEEPEST:
            raise ValueError(f"{self.argument}: folders are nested more than {_DEEPEST} deep")
        if not link:
            return True
        if self.roots is not None and not links.is_visible_in(self.roots, place):
            raise links.refusal(link, place, self.roots)
        if place in above and (not steps or steps[0] == "**"):
            raise ValueError(f"{link}: a link to a folder that it is in")
        is_new = (place, len(steps)) not in self.linked
        self.linked.add((place, len(steps)))
        return is_new or self.every_path

    def _reached(self, entry: Entry, folder: Reached) -> Reached:
        if self.store.scheme:
            return Reached(entry, self.store.scheme + entry.path)
        name = os.path.basename(entry.path)
        direct = os.path.normcase(os.path.normpath(os.path.join(folder.place, name)))
        may_be_link = entry.type is Type.FOLDER or os.path.islink(entry.path)  # or a junction
        place = links.place_of(entry.path) if may_be_link else direct
        return Reached(entry, place, folder.link if place == direct else entry.path)

    def _matches(self, folder: str, step: str) -> list[Entry]:
        """A name that exists, such as `set[1]`, is no pattern."""
        if "*" not in step and (exact := self.store.entry(joined(folder, step))):
            return [exact]
        visible = self._visible(folder, deep=False)
        return [entry for entry in visible if fnmatchcase(os.path.basename(entry.path), step)]

    def _visible(self, folder: str, deep: bool) -> list[Entry]:
        entries = sorted(self.store.entries(folder, deep), key=lambda entry: entry.path)
        return [entry for entry in entries if not os.path.basename(entry.path).startswith(".")]
