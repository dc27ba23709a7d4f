"""What the cache of `huggingface_hub` knows of one commit of a model, read without the network.

A file is cached, known to be absent, or unknown. Absence shows in a listing of the commit, or in
the mark that `huggingface_hub` leaves when the hub denies having a file.
"""

from __future__ import annotations

import json
import os

from isotok.source import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection


class Snapshot:
    """`listing` has the paths of all files of the commit, where they are known."""

    def __init__(self, repository: str, commit: str) -> None:
        self.commit, self.folder = commit, os.path.join(repository, "snapshots", commit)
        self.listing_path = os.path.join(repository, "isotok", f"{commit}.json")
        clients_listing = os.path.join(repository, "trees", f"{commit}.json")
        self.listing = _listing(self.listing_path) or _listing(clients_listing)
        self.only: Collection[str] | None = None  # if set, no other file counts as cached
        self._marks = os.path.join(repository, ".no_exist", commit)

    def has(self, name: str) -> bool:
        counts = self.only is None or name in self.only
        return counts and os.path.isfile(os.path.join(self.folder, name))

    def lacks(self, name: str) -> bool:
        """Whether the file is not cached, though the commit has it or may have it."""
        if self.has(name):
            return False
        if self.listing is not None:
            return name in self.listing
        return not os.path.exists(os.path.join(self._marks, name))

    @property
    def records_absence(self) -> bool:
        """Some mirrors do not say which commit lacks a file, and then no mark is ever left."""
        return self.listing is not None or os.path.isdir(self._marks)

    def names_in(self, subfolder: str) -> list[str]:
        """The files below `subfolder` that are known to exist. It is empty or ends in a slash."""
        if self.listing is not None:
            return [n.removeprefix(subfolder) for n in self.listing if n.startswith(subfolder)]
        folder = os.path.join(self.folder, subfolder)
        return os.listdir(folder) if os.path.isdir(folder) else []

    def listing_as_bytes(self) -> bytes:
        return json.dumps({"format_version": 1, "files": sorted(self.listing or ())}).encode()


def _listing(path: str) -> Collection[str] | None:
    try:
        with open(path, "rb") as file:
            document = json.load(file)
        return frozenset(document["files"]) if document["format_version"] == 1 else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def is_commit(revision: str) -> bool:
    return len(revision) == 40 and not revision.strip("0123456789abcdef")


def cached_commit(repository: str, revision: str) -> str | None:
    """The commit that `revision` stood for when the hub was last asked."""
    if not is_commit(revision):
        try:
            with open(os.path.join(repository, "refs", revision), encoding="ascii") as file:
                revision = file.read().strip()
        except (OSError, ValueError):
            return None
    return revision if is_commit(revision) else None


def tokenizer_gaps(snapshot: Snapshot, subfolder: str) -> list[str]:
    """The files that must be fetched before the tokenizer in `subfolder` is sure to be right."""
    present = snapshot.names_in(subfolder)
    vocabularies = files.vocabularies(present)
    wanted = [*files.NAMES, *sorted(filter(files.is_named_template, present))]
    if files.TOKENIZER not in present:
        companions = filter(None, map(files.companion_of, vocabularies))
        wanted += [*vocabularies, *dict.fromkeys(companions)]
    if snapshot.listing is None:
        passable = _passable(snapshot, subfolder, vocabularies)
        wanted = [name for name in wanted if name not in passable]
    return [subfolder + name for name in wanted if snapshot.lacks(subfolder + name)]


def _passable(snapshot: Snapshot, subfolder: str, vocabularies: list[str]) -> set[str]:
    """The files that may stay unknown, so that what `transformers` has cached loads offline."""
    config = b""
    if snapshot.has(subfolder + files.CONFIG):
        config = files.read(os.path.join(snapshot.folder, subfolder + files.CONFIG))
    # A missing template shows when it is used, and so does a missing pattern.
    passable = {files.CHAT_TEMPLATE, files.PATTERN}
    if b'"tokenizer_class"' in config:
        passable.add(files.MODEL_CONFIG)
    if b'"added_tokens_decoder"' in config or not snapshot.records_absence:
        passable |= {files.SPECIAL_TOKENS, files.ADDED_TOKENS}
    if vocabularies and not snapshot.records_absence:
        # `transformers` asks for these two whenever it fetches a vocabulary. Still, a vocab.txt
        # is never trusted alone: only the config says whether its text is lower-cased.
        passable.add(files.TOKENIZER)
        if "vocab.txt" not in vocabularies:
            passable.add(files.CONFIG)
    return passable
