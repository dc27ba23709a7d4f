"""Plan a run, have its unfinished units done, and write the manifest."""

import json
import sys
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple, Never

from tqdm import tqdm

from isotok.corpus import inputs, manifest, on_threads, version1, writers
from isotok.corpus.checksums import checksums, touched_ns
from isotok.corpus.columns import common_schema
from isotok.corpus.encoder import Encoder
from isotok.corpus.folder import Folder, Record, bad_rows_of
from isotok.corpus.options import Options
from isotok.corpus.work import COUNTS, Job, SkippableRow, Unit
from isotok.reading.base import BadRow
from isotok.reading.files import File
from isotok.reading.readers import reader_of
from isotok.tokenizer import Tokenizer

BAD_ROWS = "_bad_rows.jsonl"


class _Placed(NamedTuple):
    """A finished unit, and the number of its first line in the file."""

    unit: Unit
    line: int
    shards: list[Record]


def tokenize(
    tok: Tokenizer, paths: Sequence[str], out: Path, options: Options, threads: int, ray: str | None
) -> Record:
    """Fill the folder `out`, and give its manifest. `ray` is an address, or "local"."""
    encoder, folder = Encoder(tok, options), Folder(out.resolve())
    if options.eos and tok.encode("", None, options.add_special_tokens)[-1:] == [tok.eos_token_id]:
        warnings.warn("the template has the end token already; --eos adds another", stacklevel=1)
    files = inputs.find(paths, folder.path)
    inputs.check(files, options)
    with folder.locked():
        touched = list(map(touched_ns, files))
        plan = manifest.planned(tok._source, options, files, checksums(files, threads))
        if old := manifest.earlier_run(folder):
            manifest.require_same_run(folder, old, plan)
        megatron_type = writers.megatron_type(tok) if options.format == "megatron" else None
        job = Job(folder, options, common_schema(files, options), megatron_type)
        units = _units(files, options)
        if old and old["version"] == 1:
            folder.forget(version1.doubtful_units(job, old, units))
        finished = {unit.name: folder.finished_unit(unit.name) for unit in units}
        pending = [unit for unit in units if finished[unit.name] is None]
        if pending:
            manifest.write(folder, plan)
        with _progress(units, pending) as bar:
            if ray is not None and pending:
                from isotok.corpus import on_ray

                results = on_ray.run(job, pending, tok, ray, threads, bar.update)
            else:
                results = on_threads.run(job, pending, encoder, threads, bar.update)
            with closing(results):
                placed = list(_in_order(units, finished, results, options))
            bar.update((bar.total or 0) - bar.n)  # what rounding left over
        for file, before, planned in zip(files, touched, plan["inputs"], strict=True):
            if touched_ns(file) != before and checksums([file], 1) != [planned["checksum"]]:
                folder.forget(unit.name for unit in units if unit.file is file)
                raise ValueError(f"{file.name} changed during the run; delete {out} and run again")
        return _complete(folder, plan, placed)


def _units(files: Sequence[File], options: Options) -> list[Unit]:
    spans = []
    for file in files:
        with file.named_in_errors():
            spans += [
                (file, span) for span in reader_of(file, options.field).spans(options.shard_size)
            ]
    digits = max(6, len(str(len(spans))))
    return [Unit(f"{number:0{digits}}", *span) for number, span in enumerate(spans)]


def _progress(units: Sequence[Unit], pending: Sequence[Unit]) -> "tqdm[Never]":
    total, left = (sum(unit.span.stored for unit in some) for some in (units, pending))
    return tqdm(
        total=total,
        initial=total - left,
        unit="B",
        unit_scale=True,
        smoothing=0,  # the mean rate, as Ray reports whole units
        mininterval=0.2 if sys.stderr.isatty() else 10,
        disable=not pending,
    )


def _in_order(
    units: Sequence[Unit],
    finished: dict[str, list[Record] | None],
    results: Iterator[list[Record]],
    options: Options,
) -> Iterator[_Placed]:
    """Only in order do the lines of a unit get their numbers, and is a bad row the first one."""
    lines: Counter[str] = Counter()
    for unit in units:
        line, shards = lines[unit.file.name] + 1, finished[unit.name]
        try:
            shards = next(results) if shards is None else shards
        except BadRow as row:
            place = (
                f"{unit.file.name}: {reader_of(unit.file, options.field).counts} {line + row.line}"
            )
            remedy = " (--skip-bad leaves such rows out)" if isinstance(row, SkippableRow) else ""
            raise ValueError(f"{place}: {row.problem}{remedy}") from None
        yield _Placed(unit, line, shards)
        lines[unit.file.name] += sum(shard["lines"] for shard in shards)


def _complete(folder: Folder, plan: Record, placed: Sequence[_Placed]) -> Record:
    shards = []
    for unit, line, receipts in placed:
        for receipt in receipts:
            place = {"name": receipt["name"], "source": unit.file.name, "first_line": line}
            shards.append(place | receipt)
            line += receipt["lines"]
    totals = {name: sum(shard[name] for shard in shards) for name in COUNTS}
    if totals["bad_rows"]:
        with folder.writing(BAD_ROWS) as file:
            file.writelines(json.dumps(row).encode() + b"\n" for row in _bad_rows(folder, placed))
        if not totals["documents"]:
            raise ValueError(f"every row is bad, as {folder.path / BAD_ROWS} lists")
    else:
        (folder.path / BAD_ROWS).unlink(missing_ok=True)
    folder.remove_shards_except({file["name"] for shard in shards for file in shard["files"]})
    complete = plan | {"complete": True, "totals": totals, "shards": shards}
    manifest.write(folder, complete)
    return complete


def _bad_rows(folder: Folder, placed: Sequence[_Placed]) -> Iterator[Record]:
    for unit, first_line, receipts in placed:
        for shard in (receipt["name"] for receipt in receipts if receipt["bad_rows"]):
            with (folder.path / bad_rows_of(shard)).open("rb") as listed:
                for line, problem in map(json.loads, listed):
                    yield {"file": unit.file.name, "line": first_line + line, "problem": problem}
