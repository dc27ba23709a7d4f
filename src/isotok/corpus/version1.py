"""Go on with a folder that version 1 began.

That version read fewer kinds of file and let none share a shard, which such a folder keeps to as
its layout, or its shards would get other names.
"""

import warnings
from collections.abc import Sequence
from dataclasses import replace

from isotok.reading.files import File, Kind, Reason
from isotok.reading.finding import some_of

KINDS = {
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), Kind.JSON),
    ".csv": Kind.TABLE,
    ".txt": Kind.LINES,
    ".parquet": Kind.PARQUET,
}


def inputs_among(found: Sequence[File]) -> list[File]:
    """All of them, of which those that version 1 did not read are left out."""
    files = [
        replace(file, kind=KINDS.get(file.suffix), reason=None)
        if file.reason in (None, Reason.NO_TEXT)
        else file
        for file in found
    ]
    if others := [file for file in files if not (file.kind or file.reason)]:
        reason = "as the version that began this folder did not read such files"
        warnings.warn(f"left out, {reason}: {some_of(others)}", stacklevel=1)
    return files
