"""Plan a run, and have its unfinished units done."""

import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Never

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from tqdm import tqdm

from isotok.corpus import inputs, manifest, on_processes, on_threads, placement, results, writers
from isotok.corpus.checksums import checksums, touched_ns
from isotok.corpus.columns import common_schema
from isotok.corpus.encoder import end_token
from isotok.corpus.folder import SHARD_FILE, Folder, Record
from isotok.corpus.options import BY_NAME, Options
from isotok.corpus.units import Unit, units_of
from isotok.corpus.work import Job
from isotok.importing import import_lock
from isotok.reading import finding
from isotok.reading.base import PATIENCE
from isotok.reading.files import File, Kind
from isotok.reading.kinds import Rules
from isotok.reading.readers import reader_of
from isotok.reading.whole import FILE
from isotok.tokenizer import Tokenizer, runtime_of


def tokenize(
    tok: Tokenizer,
    paths: Sequence[str],
    rules: Rules,
    out: Path,
    options: Options,
    threads: int,
    ray: str | None,
    draft: Folder | None = None,
) -> Record:
    """Fill the folder `out`, and give its manifest. `ray` is an address, or "local".

    An update fills a `draft` of `out` in its place, and may have other inputs than the last run.
    """
    out = out.resolve()
    folder, end = draft or Folder(out), end_token(tok, options) if options.eos else None
    if end and tok.encode("", None, options.add_special_tokens)[-1:] == [end[1]]:
        warnings.warn("the template has the end token already; --eos adds another", stacklevel=1)
    old = manifest.earlier_run(folder)
    if (
        draft
        and old
        and (manifest.has_other_cuts(old) or manifest.layout_of(old) < manifest.LAYOUT)
    ):
        old = None  # none of its shards can stay
    layout, found = manifest.layout_of(old), inputs.find(paths, rules, out, old)
    files = [file for file in found if file.kind]
    given = options
    if any(file.kind is Kind.TEXT for file in files):
        options = given.for_whole_files()
    if options.prefix_headings and not options.structure:
        raise ValueError("--prefix-headings needs Markdown; for rows, add --structure markdown")
    if options.structure == BY_NAME and (lines := [f for f in files if f.kind is Kind.LINES]):
        advice = "each line of a .txt file is a document; --whole reads it as one"
        warnings.warn(f"{advice}: {finding.some_of(lines)}", stacklevel=1)
    read = [file for file in files if not file.reason]
    touched = list(map(touched_ns, read))
    _check(read, options, layout)
    sums = {each["path"]: each.get("checksum", "") for each in old["inputs"]} if old else {}
    job = _job(tok, folder, files, options)
    placed_by = old if old and (draft or placement.is_recorded(old)) else None
    if placed_by:
        units = placement.units_after(placed_by, files, options)
    else:
        units = units_of(files, options, layout > 1)
    encoder = job.encoder(tok)
    with folder.locked():
        sums |= zip((file.name for file in read), checksums(read, threads), strict=True)
        plan = manifest.planned(runtime_of(tok).source, options, layout, found, sums)
        plan["ids"] = _about_ids(tok, job, end)
        if placed_by:
            placement.record(plan, units)
        if old := manifest.earlier_run(folder):
            manifest.require_same_settings(out, old, plan, given)
            if draft:
                can_stay = placed_by and _has_columns_of(job, folder)
                staying = placement.unchanged_units(old, plan) if can_stay else set()
                folder.forget(folder.receipts_by_unit().keys() - staying)
            else:
                manifest.require_same_inputs(out, old, plan)
            if old["version"] == 1:  # it has no checksums to vouch for its shards
                folder.forget(folder.receipts_by_unit())
            folder.forget(_read_otherwise(units, old, options))
        finished = {unit.name: folder.finished_unit(unit.name) for unit in units}
        pending = [unit for unit in units if finished[unit.name] is None]
        if pending:
            manifest.write(folder, plan)
        with _progress(units, pending) as bar:
            if ray is not None and pending:
                with import_lock:
                    from isotok.corpus import on_ray

                done = on_ray.run(job, pending, tok, ray, threads, bar.update)
            elif (processes := on_processes.worth_starting(job, pending, threads)) > 1:
                done = on_processes.run(job, pending, tok, processes, bar.update)
            else:
                done = on_threads.run(job, pending, encoder, threads, bar.update)
            with closing(done):
                placed = list(results.in_order(units, finished, done, options))
            bar.update((bar.total or 0) - bar.n)  # what rounding left over
        for file, before in zip(read, touched, strict=True):
            if touched_ns(file) == before:
                continue
            if checksums([file], 1) != [sums[file.name]]:
                folder.forget(unit.name for unit in units if file in (p.file for p in unit.parts))
                remedy = "run again" if draft else f"delete {out} and run again"
                raise ValueError(f"{file.name} changed during the run; {remedy}")
            if (entry := file.store.entry(file.path)) and entry.size > file.size:
                message = (
                    f"{file.name} grew during the run; its first {file.size:,} bytes were read"
                )
                warnings.warn(message, stacklevel=1)
        return results.complete(folder, plan, placed)


def _has_columns_of(job: Job, folder: Folder) -> bool:
    """One file can decide whether all shards have a `file`, and the type of a kept column."""
    shards = (path for path in folder.path.glob("*.parquet") if SHARD_FILE.fullmatch(path.name))
    wanted = {name: job.schema.field(name).type for name in job.options.keep}
    if job.adds_paths:
        wanted[FILE] = pa.string()
    for shard in shards:
        with suppress(pa.ArrowInvalid, OSError):  # a damaged one is made again anyway
            types = {field.name: field.type for field in pq.read_schema(shard)}
            return all(types.get(name) == wanted.get(name) for name in (*wanted, FILE))
    return True


def _read_otherwise(units: Sequence[Unit], old: Record, options: Options) -> Iterator[str]:
    """The units whose finished shards may have other rows than this run would give them."""
    unread = {*old.get("left_out", ()), *old.get("printed_to", ())}
    # Before there was --quoting, a quote could join rows. An unfinished run is mended.
    is_unchecked = old["version"] > 1 and "quoting" not in old["options"] and not old["complete"]
    tables_differ = is_unchecked or old["options"].get("quoting") != options.quoting
    for unit in units:
        for file, _ in unit.parts:
            is_newly_withheld = file.reason and file.name not in unread
            if is_newly_withheld or (tables_differ and file.kind is Kind.TABLE):
                yield unit.name


def _check(files: Sequence[File], options: Options, layout: int) -> None:
    """A file that is wrong as a whole stops a run before any shard binds the folder to it."""
    for file in files:
        reader = reader_of(file, options.field, options.keep)
        if layout == 1 and options.skip_bad:  # bound already, perhaps to files with only bad rows
            with reader.errors_placed():
                reader.check_encoding()
        else:
            reader.check(None if options.skip_bad else PATIENCE)


def _job(tok: Tokenizer, folder: Folder, files: Sequence[File], options: Options) -> Job:
    is_megatron = options.format == "megatron"
    has_paths = not is_megatron and any(file.kind is Kind.TEXT for file in files)
    if has_paths and options.field == FILE:
        raise ValueError(f"--field cannot be {FILE!r}: the shards have a column of that name")
    return Job(
        folder,
        options,
        common_schema(files, options),
        adds_paths=has_paths and FILE not in options.keep,
        megatron_type=writers.megatron_type(tok) if is_megatron else None,
    )


def _about_ids(tok: Tokenizer, job: Job, end: tuple[str, int] | None) -> Record:
    settings = runtime_of(tok).settings
    rebuilt = {"class": settings["tokenizer_class"], "parts": settings["rebuilt_parts"]}
    return {
        "type": np.dtype(job.megatron_type or "<i4").name,
        "end_token": end and {"token": end[0], "id": end[1]},
        "rebuilt": rebuilt if rebuilt["parts"] else None,
    }


def _progress(units: Sequence[Unit], pending: Sequence[Unit]) -> "tqdm[Never]":
    total, left = (sum(unit.stored for unit in some) for some in (units, pending))
    return tqdm(
        total=total,
        initial=total - left,
        unit="B",
        unit_scale=True,
        smoothing=0,  # the mean rate, as Ray reports whole units
        mininterval=0.2 if sys.stderr.isatty() else 10,
        disable=not pending,
    )
