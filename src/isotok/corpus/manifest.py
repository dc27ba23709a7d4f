"""The manifest says what a folder is made from and, once the run is complete, what is in it."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

from isotok.corpus.folder import Folder, Record
from isotok.corpus.options import Options
from isotok.corpus.samples import sample_of
from isotok.importing import import_lock
from isotok.loading.registry import is_generic_name
from isotok.reading.files import File, Kind, Reason
from isotok.source import Source

NAME = "_manifest.json"  # Arrow and Spark pass over such names when they read a folder
VERSION = 2
LAYOUT = 3  # which files are input and where shards begin; a folder keeps the one it began with
CHUNKER = 2  # goes up when a text gets other chunks; a manifest without it has 1
_SCHEMA = "corpus_manifest"
_SHARD_SUFFIXES = (".parquet", ".bin", ".idx")
_REMEDY = "choose another --out, or delete this one"


def planned(
    source: Source,
    options: Options,
    layout: int,
    found: Sequence[File],
    checksums: Mapping[str, str],
) -> Record:
    """There is a checksum for the name of each file that has a kind."""
    unread = [file for file in found if file.reason or not file.kind]
    kinds = [(file, file.kind) for file in found if file.kind]
    return {
        "version": VERSION,
        "layout": layout,
        **({"chunker": CHUNKER} if options.chunk else {}),
        "tokenizer": {"name": source.name, "sha256": _digest(source)},
        "options": _record_of(options),
        "inputs": [
            {
                "path": file.name,
                **({"within": file.within} if options.has_chunk_ids else {}),
                "read_as": kind.name.lower(),
                "bytes": file.size,
                "modified_ns": file.modified_ns,
                "checksum": checksums[file.name],
            }
            for file, kind in kinds
        ],
        "left_out": [file.name for file in unread if file.reason is not Reason.PRINTED_TO],
        "printed_to": [file.name for file in unread if file.reason is Reason.PRINTED_TO],
        "complete": False,
    }


def _record_of(options: Options) -> Record:
    return asdict(options) | {"keep": list(options.keep)}


def layout_of(run: Record | None) -> int:
    return int(run.get("layout", 1)) if run else LAYOUT


def has_other_cuts(run: Record) -> bool:
    return bool(run["options"]["chunk"]) and run.get("chunker") != CHUNKER


def _digest(source: Source) -> str:
    """How the path of a folder is spelled counts only where it changes what is loaded."""
    if not (source.repository and os.path.isdir(source.name)):
        return source.digest()
    unnamed = Source("", source.files, {}, source.as_written, source.edits)
    if not is_generic_name(source.repository):  # which spares the slow imports below
        return unnamed.digest()
    with import_lock:
        from isotok.loading.classes import choose_class
        from isotok.loading.config import read_configs

    is_same = choose_class(read_configs(unnamed)) == choose_class(read_configs(source))
    return (unnamed if is_same else source).digest()


def write(folder: Folder, manifest: Record) -> None:
    with folder.writing(NAME) as file:
        file.write(json.dumps(manifest, indent=1).encode() + b"\n")


def read(folder: Folder) -> Record:
    with import_lock:
        from isotok.spec import schema

    path = folder.path / NAME
    try:
        manifest: Record = json.loads(path.read_bytes())
        if schema.problems(sample_of(manifest, schema.load(_SCHEMA)), _SCHEMA, ""):
            schema.check(manifest, _SCHEMA, "")  # for the place
    except ValueError as error:  # as a SpecError it would stand for an unsupported tokenizer
        raise ValueError(f"{path}: {error}") from None
    return manifest


def earlier_run(folder: Folder) -> Record | None:
    """The manifest of the results that `folder` has. A run that left none binds nobody."""
    if not folder.path.is_dir():
        return None
    has_shards = any(path.suffix in _SHARD_SUFFIXES for path in folder.path.iterdir())
    if not (has_shards or folder.receipts_by_unit()):
        return None
    if not (folder.path / NAME).exists():
        raise ValueError(f"{folder.path} has shards but no {NAME}; {_REMEDY}")
    return read(folder)


def require_same_settings(out: Path, old: Record, plan: Record, given: Options) -> None:
    """Whole files add to the `given` options, which are therefore compared for the old inputs."""
    if (had_whole_files := _has_whole_files(old)) != _has_whole_files(plan):
        plan = plan | {"options": _record_of(given.for_whole_files() if had_whole_files else given)}
    for difference in _other_settings(old, plan):
        raise ValueError(f"{out} has shards of another run: {difference}; {_REMEDY}")


def _has_whole_files(run: Record) -> bool:
    return any(each.get("read_as") == Kind.TEXT.name.lower() for each in run["inputs"])


def require_same_inputs(out: Path, old: Record, plan: Record) -> None:
    for difference in _other_inputs(old, plan):
        raise ValueError(f"{out} has shards of another run: {difference}; add --update, {_REMEDY}")


def _other_settings(old: Record, new: Record) -> Iterator[str]:
    if old["tokenizer"]["sha256"] != new["tokenizer"]["sha256"]:
        yield f"its tokenizer, {old['tokenizer']['name']!r}, had another hash"
    options = asdict(Options()) | old["options"]  # an earlier version had fewer
    if "ids" in old and old["ids"]["end_token"] == new["ids"]["end_token"]:
        options["eos_token"] = new["options"]["eos_token"]  # it may be named or not
    for name, now in new["options"].items():
        # A run that stops asks for one of these, so they may be added to go on.
        if options[name] != now and (options[name] or name not in ("skip_bad", "quoting")):
            yield f"the option {name} was {json.dumps(options[name])}, not {json.dumps(now)}"


def _other_inputs(old: Record, new: Record) -> Iterator[str]:
    if has_other_cuts(old):
        yield "another version of isotok cut its chunks otherwise"
    if layout_of(old) != layout_of(new):
        yield "another version of isotok has just written to it"
    before, after = ({file["path"]: file for file in run["inputs"]} for run in (old, new))
    known = ["bytes"] if old["version"] == 1 else ["bytes", "checksum"]
    for path in before | after:
        if path not in before or path not in after:
            yield f"the input {path} is {'new' if path in after else 'now missing'}"
        elif any(before[path][key] != after[path][key] for key in known):
            yield f"the input {path} has changed"
        elif (was := before[path].get("read_as")) and was != after[path]["read_as"]:
            yield f"the input {path} was read as {was}, not as {after[path]['read_as']}"
        elif before[path].get("within") != after[path].get("within"):
            yield f"the input {path} was reached from another folder"
    if list(before) != list(after):
        yield "the inputs were in another order"
