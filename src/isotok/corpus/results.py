"""Put the results of the units in order, and complete the manifest with them.

Only in order do the lines of a unit get their numbers, and is a bad row the first one.
"""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from isotok.corpus import lengths, manifest
from isotok.corpus.folder import Folder, Record, bad_rows_of
from isotok.corpus.options import Options
from isotok.corpus.units import Unit
from isotok.corpus.work import CHAT_COUNTS, COUNTS, Stopped
from isotok.reading.readers import reader_of

BAD_ROWS = "_bad_rows.jsonl"


class Placed(NamedTuple):
    """A finished unit."""

    unit: Unit
    first_lines: list[int]  # in its file, of each part
    receipts: list[Record]


def in_order(
    units: Sequence[Unit],
    finished: dict[str, list[Record] | None],
    results: Iterator[list[Record]],
    options: Options,
) -> Iterator[Placed]:
    """`results` has those of the units that are not `finished`."""
    lines: Counter[str] = Counter()
    for unit in units:
        first_lines = [lines[file.name] + 1 for file, _ in unit.parts]
        try:
            receipts = next(results) if (known := finished[unit.name]) is None else known
        except Stopped as stop:
            file, line = unit.parts[stop.part].file, first_lines[stop.part] + stop.line
            place = f"{file.name}: {reader_of(file, options.field).counts} {line}"
            remedy = " (--skip-bad leaves such rows out)" if stop.can_skip else ""
            raise ValueError(f"{place}: {stop.problem}{remedy}") from None
        yield Placed(unit, first_lines, receipts)
        for part, count in (pair for receipt in receipts for pair in _lines_by_part(receipt)):
            lines[unit.parts[part].file.name] += count


def _lines_by_part(receipt: Record) -> list[list[int]]:
    """A unit of version 1 has one part, of which its receipts say nothing."""
    return list(receipt.get("parts", [[0, receipt["lines"]]]))


def complete(folder: Folder, plan: Record, placed: Sequence[Placed]) -> Record:
    shards = [shard for each in placed for shard in _shards(each)]
    names = COUNTS + CHAT_COUNTS if plan["options"]["chat"] else COUNTS
    totals = {name: sum(shard[name] for shard in shards) for name in names}
    if totals["bad_rows"]:
        with folder.writing(BAD_ROWS) as file:
            file.writelines(json.dumps(row).encode() + b"\n" for row in _bad_rows(folder, placed))
        if not totals["documents"]:
            raise ValueError(f"every row is bad, as {folder.path / BAD_ROWS} lists")
    else:
        (folder.path / BAD_ROWS).unlink(missing_ok=True)
    folder.remove_shards_except({file["name"] for shard in shards for file in shard["files"]})
    spread = lengths.spread(folder, (receipt for each in placed for receipt in each.receipts))
    completed = plan | {"complete": True, "totals": totals, "lengths": spread, "shards": shards}
    manifest.write(folder, completed)
    return completed


def _shards(placed: Placed) -> Iterator[Record]:
    next_lines = list(placed.first_lines)
    for receipt in placed.receipts:
        sources: list[Record] = []
        for part, lines in _lines_by_part(receipt):
            path = placed.unit.parts[part].file.name
            sources.append({"path": path, "first_line": next_lines[part], "lines": lines})
            next_lines[part] += lines
        start = {"source": sources[0]["path"], "first_line": sources[0]["first_line"]}
        counts = {key: receipt[key] for key in ("lines", *COUNTS, "files")}
        counts |= {key: receipt[key] for key in CHAT_COUNTS if key in receipt}
        yield {"name": receipt["name"], **start, **counts, "sources": sources}


def _bad_rows(folder: Folder, placed: Sequence[Placed]) -> Iterator[Record]:
    for unit, first_lines, receipts in placed:
        for shard in (receipt["name"] for receipt in receipts if receipt["bad_rows"]):
            with (folder.path / bad_rows_of(shard)).open("rb") as listed:
                for line, problem, *rest in map(json.loads, listed):
                    part = rest[0] if rest else 0
                    name = unit.parts[part].file.name
                    yield {"file": name, "line": first_lines[part] + line, "problem": problem}
