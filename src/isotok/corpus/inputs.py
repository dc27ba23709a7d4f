"""The input files of a run."""

import os
import re
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from isotok.corpus import manifest, version1
from isotok.corpus.folder import SHARD_FILE, Record
from isotok.corpus.results import BAD_ROWS
from isotok.reading import finding
from isotok.reading.files import File, Kind, Reason
from isotok.reading.kinds import Rules
from isotok.reading.links import path_in, place_of

_OWN_FILE = re.compile(f"{SHARD_FILE.pattern}|{re.escape(manifest.NAME)}|{re.escape(BAD_ROWS)}")


def find(
    arguments: Sequence[str], rules: Rules, out: Path, old: Record | None = None
) -> list[File]:
    """In the order of the arguments, each once, and with those that are left out.

    `old` is the manifest of the run that began `out`.
    """
    layout = manifest.layout_of(old)
    if layout == 1 and rules.whole:
        raise ValueError(f"{out} was begun without --whole; choose another --out")
    logs = old.get("printed_to", ()) if old else ()
    output = finding.Output(str(out), _OWN_FILE.fullmatch, logs, has_old_layout=layout < 3)
    found = _each_once(finding.find(arguments, rules, output).files, output)
    if layout == 1:
        found = version1.inputs_among(found)
    if old and layout < 3 and os.name == "nt":  # those sorted a folder's files with `\` for `/`
        places = {record["path"]: place for place, record in enumerate(old["inputs"])}
        found.sort(key=lambda file: places.get(file.name, len(places)))
    finding.warn_of_left_out(found, rules.field)
    return _with_withheld(found, old) if old else found


def _each_once(files: Sequence[File], out: finding.Output) -> list[File]:
    found: dict[str, File] = {}
    twice, in_out, out_place = [], [], place_of(out.folder)
    for file in files:
        if file.is_stream and file.kind:
            raise ValueError(
                f"{file.name}: an input is read more than once, so it cannot be a pipe"
            )
        file = file.absolute
        place = file.name if file.store.scheme else place_of(file.path)
        key = file.name if out.has_old_layout else place
        if file.kind and path_in(out_place, place) is not None:
            in_out.append(file)
        elif key in found and found[key].kind:
            twice.append(file)
        else:
            found[key] = file
    if in_out:
        finding.object_to_inputs_in(out, in_out)
    if twice:
        warnings.warn(f"named twice, but read once: {finding.some_of(twice)}", stacklevel=1)
    return list(found.values())


def _with_withheld(found: Sequence[File], old: Record) -> list[File]:
    """A key or a log that the earlier run took for input keeps its place, so that no unit moves."""
    inputs = {record["path"]: record for record in old["inputs"]}

    def placed(file: File) -> File:
        record = inputs.get(file.name)
        if not record or file.reason in (None, Reason.NO_TEXT):
            return file
        was = record.get("read_as")
        kind = Kind[was.upper()] if was else version1.KINDS[file.suffix]
        could_be_input = manifest.layout_of(old) < 3
        if file.reason is Reason.PRINTED_TO:  # and not an input that a redirection has destroyed
            could_be_input &= kind is Kind.TEXT and not old["complete"]
            could_be_input |= not record["bytes"] or file.name in old.get("printed_to", ())
        if not could_be_input:
            return file
        return replace(file, kind=kind, size=record["bytes"], modified_ns=record["modified_ns"])

    return list(map(placed, found))
