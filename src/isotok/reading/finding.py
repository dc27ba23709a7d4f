"""From a command's arguments to its files, each with the way in which it is read."""

import os
import warnings
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from isotok.reading.files import File, Kind, Reason
from isotok.reading.kinds import DEFAULT_FIELD, ROWS, Rules, kind_of
from isotok.reading.links import path_in, place_of
from isotok.reading.paths import Listing, Reached, listings
from isotok.reading.printed import Identity, identity_of, printed_to
from isotok.reading.stores import Type


class Found(NamedTuple):
    files: list[File]  # by argument and then by path, with those that are left out
    is_one_file: bool  # by what was typed, however many a folder or a glob turns out to have


class Output(NamedTuple):
    """The folder that a command writes."""

    folder: str
    is_own: Callable[[str], object]  # whether the command writes the file of this path in it
    logs: Collection[str] = ()  # the absolute paths that earlier runs have printed to
    has_old_layout: bool = False  # its run reads a file for each path, and nothing in `folder`


def find(arguments: Sequence[str], rules: Rules, out: Output | None = None) -> Found:
    """Each argument must stand for some input."""
    every_path = bool(out and out.has_old_layout)
    listed = listings(arguments, rules.follow_links, every_path, rules.skips_ignored)
    names, printed, found = _one_name_each(listed, rules), printed_to(), []
    for argument, listing in zip(arguments, listed, strict=True):
        files = _files(listing, rules, out, printed)
        _require_input(argument, [file for _, file in files], rules.field)
        keeps_all = every_path or listing.is_one_file
        found += [file for place, file in files if keeps_all or names[place] == file.absolute.name]
    if not any(file.kind for file in found):
        raise FileNotFoundError(f"found no input but what is being printed to: {some_of(found)}")
    if rules.dialect.column and not any(file.kind is Kind.TABLE for file in found):
        raise ValueError("--column needs a table, but no input is a .csv or .tsv file")
    return Found(found, len(listed) == 1 and listed[0].is_one_file)


def _file(listing: Listing, reached: Reached, rules: Rules) -> File:
    path, type, size, modified_ns = reached.entry
    below = path.removeprefix(listing.root.entry.path).lstrip("/")
    within, is_stream = below or os.path.basename(path), type is Type.STREAM
    return File(
        listing.store, path, size, modified_ns, is_stream, dialect=rules.dialect, within=within
    )


def _one_name_each(listed: Sequence[Listing], rules: Rules) -> dict[str, str]:
    """By place: the name that was typed, else one that tells the format, else one with no link."""
    ranked = []
    for listing in listed:
        for reached in listing.files:
            file = _file(listing, reached, rules)
            rank = not listing.is_one_file, file.suffix not in ROWS, not file.codec
            ranked.append(((*rank, bool(reached.link)), reached.place, file.absolute.name))
    ranked.sort(key=lambda each: each[0])
    return {place: name for _, place, name in reversed(ranked)}


def _files(
    listing: Listing, rules: Rules, out: Output | None, printed: Collection[Identity]
) -> list[tuple[str, File]]:
    """Each after its place."""
    out_place = out and place_of(out.folder)
    files, in_out = [], []
    for reached in listing.files:
        file = _file(listing, reached, rules)
        path = path_in(out_place, reached.place) if out_place else None
        if out and path and out.is_own(path) and not listing.is_one_file:
            continue
        if _is_among(printed, file) or (out and file.absolute.name in out.logs):
            file = replace(file, reason=Reason.PRINTED_TO)
        else:
            with file.named_in_errors():
                how = kind_of(file, rules, listing.is_one_file)
            file = replace(file, kind=how) if isinstance(how, Kind) else replace(file, reason=how)
        is_passed_on_the_way = out_place and path and path_in(out_place, listing.root.place) is None
        if not is_passed_on_the_way or file.reason is Reason.PRINTED_TO:
            files.append((reached.place, file))
        elif file.kind and file.size:
            in_out.append(file)
    if out and in_out:
        object_to_inputs_in(out, in_out)
    return files


def object_to_inputs_in(out: Output, files: Sequence[File]) -> None:
    if not out.has_old_layout:
        raise ValueError(f"--out {out.folder} holds input: {some_of(files)}; choose another --out")
    warnings.warn(f"not read, as they are in --out: {some_of(files)}", stacklevel=1)


def _is_among(identities: Collection[Identity], file: File) -> bool:
    is_local = not (file.store.scheme or file.is_stream)
    return is_local and identity_of(os.stat(file.path)) in identities


def _require_input(argument: str, files: Sequence[File], field: str | None) -> None:
    """A shell's `*` may name the file that is being printed to, which is then passed over."""
    if not any(file.kind for file in files):
        notes = "".join(f"; {note}" for note in _left_out(files, field))
        if notes or not files:
            raise FileNotFoundError(f"{argument}: found no input{notes}")


def warn_of_left_out(files: Sequence[File], field: str | None) -> None:
    for note in _left_out(files, field):
        warnings.warn(note, stacklevel=1)


def _left_out(files: Sequence[File], field: str | None) -> list[str]:
    notes = []
    for reason in Reason.NO_TEXT, Reason.PRIVATE_KEY, Reason.POINTER:
        if some := [file for file in files if file.reason is reason]:
            what = reason.value
            if reason is Reason.NO_TEXT and any(file.suffix == ".json" for file in some):
                what += f", or JSON without the field {field or DEFAULT_FIELD!r}"
            count = f"{len(some):,} file{'s' * (len(some) > 1)}"
            notes.append(f"left out {count} ({what}): {some_of(some)}")
    return notes


def some_of(files: Sequence[File]) -> str:
    more = f" and {len(files) - 3:,} more" if len(files) > 3 else ""
    return ", ".join(file.name for file in files[:3]) + more
