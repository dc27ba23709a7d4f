"""Go on with a folder that version 1 began.

That version knew its inputs only by their size and time. It also read fewer kinds of file and let
none share a shard, which such a folder keeps to as its layout, or its units would be others.
"""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace

import pyarrow.parquet as pq

from isotok.corpus.checksums import touched_ns
from isotok.corpus.folder import Folder, Record
from isotok.corpus.units import Unit
from isotok.corpus.work import Job
from isotok.reading.files import File, Kind, Reason
from isotok.reading.finding import some_of
from isotok.reading.json_rows import JsonReader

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


def doubtful_units(job: Job, old: Record, units: Sequence[Unit]) -> Iterator[str]:
    """Those whose shards are made again, as they may not be what this run would write."""
    times = {file["path"]: file["modified_ns"] for file in old["inputs"]}
    receipts = job.folder.receipts_by_unit()
    for unit in units:
        file, names = unit.parts[0].file, receipts.get(unit.name)
        if file.kind is Kind.JSON and not JsonReader(file, "").is_by_line(file.head()):
            # Version 1 took it for lines, and if it made several units, all later ones have moved.
            has_moved = file.size > job.options.shard_size
            yield from (name for name in receipts if name == unit.name or has_moved)
        if not names:
            continue
        written_ns = min(map(job.folder.written_ns, names))
        shards = filter(None, (job.folder.finished_shard(name) for name in names if "-" in name))
        is_touched = file.modified_ns != times[file.name] or (touched_ns(file) or 0) > written_ns
        # The shards of a table now end at other rows, so the two kinds must not be mixed.
        is_cut_otherwise = file.kind is Kind.TABLE and job.folder.finished_unit(unit.name) is None
        keeps_parquet = file.kind is Kind.PARQUET and len(job.schema) > 1
        faults = (_is_faulty(job.folder, shard, keeps_parquet) for shard in shards)
        if is_touched or is_cut_otherwise or any(faults):
            yield unit.name


def _is_faulty(folder: Folder, shard: Record, keeps_parquet: bool) -> bool:
    """Version 1 wrote empty files and views, and could lose good Parquet rows beside a bad one."""
    if any(file["bytes"] == 0 for file in shard["files"]):
        return True
    if not keeps_parquet:
        return False
    types = (pq.read_schema(folder.path / file["name"]).types for file in shard["files"])
    return shard["bad_rows"] > 0 or any("_view" in str(each) for each in types)
