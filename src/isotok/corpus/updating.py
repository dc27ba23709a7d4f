"""`--update`: bring a folder in line with its inputs, and count the rows that come and go."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pyarrow.parquet as pq

from isotok.corpus import manifest, swapping
from isotok.corpus.folder import Folder, Record
from isotok.corpus.options import CHUNK_ID


class Changes(NamedTuple):
    rows_added: int
    rows_removed: int


def update(out: Path, fill: Callable[[Folder], Record]) -> tuple[Record, Changes]:
    """`fill` makes the shards in a draft of `out`, and gives its manifest."""
    folder = Folder(out.resolve())
    with swapping.draft_of(folder) as draft:
        old = manifest.earlier_run(folder) or {}
        new = fill(draft)
        before, after = _rows(folder, old, other=new), _rows(draft, new, other=old)
    return new, Changes((after - before).total(), (before - after).total())


def _rows(folder: Folder, run: Record, other: Record) -> Counter[str]:
    """Those of the shards that `other` lacks. Rows without an id are known only by their shard."""
    rows: Counter[str] = Counter()
    shared = {file["sha256"] for shard in other.get("shards", ()) for file in shard["files"]}
    for shard in run.get("shards", ()):
        if not shard["files"] or (file := shard["files"][0])["sha256"] in shared:
            continue
        path = folder.path / file["name"]
        if "within" in run["inputs"][0] and path.exists():
            rows.update(pq.read_table(path, columns=[CHUNK_ID])[CHUNK_ID].to_pylist())
        else:
            rows[file["sha256"]] += shard["rows"]
    return rows
