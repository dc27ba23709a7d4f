"""Go on with a folder of version 1, which knew its inputs only by their size and time."""

from collections.abc import Iterator, Sequence

import pyarrow.parquet as pq

from isotok.corpus.checksums import touched_ns
from isotok.corpus.folder import Folder, Record
from isotok.corpus.work import Job, Unit
from isotok.reading.files import Kind


def doubtful_units(job: Job, old: Record, units: Sequence[Unit]) -> Iterator[str]:
    """Those whose shards are made again, as they may not be what this run would write."""
    times = {file["path"]: file["modified_ns"] for file in old["inputs"]}
    receipts = job.folder.receipts_by_unit()
    for unit in units:
        if unit.name not in receipts:
            continue
        file, names = unit.file, receipts[unit.name]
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
