"""The manifest says what a folder is made from and, once the run is complete, what is in it."""

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from isotok.corpus.folder import Folder, Record
from isotok.corpus.inputs import Input
from isotok.corpus.options import Options
from isotok.source import Source

NAME = "_manifest.json"  # Arrow and Spark pass over such names when they read a folder
VERSION = 1  # also of the receipts, and of the rules for where shards begin
_SHARD_SUFFIXES = (".parquet", ".bin", ".idx")


def planned(source: Source, options: Options, files: Sequence[Input]) -> Record:
    return {
        "version": VERSION,
        "tokenizer": {"name": source.name, "sha256": _digest(source)},
        "options": asdict(options) | {"keep": list(options.keep)},
        "inputs": [{"path": f.name, "bytes": f.size, "modified_ns": f.modified_ns} for f in files],
        "complete": False,
    }


def _digest(source: Source) -> str:
    """How the path of a folder is spelled counts only where it changes what is loaded."""
    if not (source.repository and os.path.isdir(source.name)):
        return source.digest()
    from isotok.loading.classes import choose_class
    from isotok.loading.config import read_configs

    unnamed = Source("", source.files, {}, source.as_written, source.edits)
    is_same = choose_class(read_configs(unnamed)) == choose_class(read_configs(source))
    return (unnamed if is_same else source).digest()


def write(folder: Folder, manifest: Record) -> None:
    with folder.writing(NAME) as file:
        file.write(json.dumps(manifest, indent=1).encode() + b"\n")


def read(folder: Folder) -> Record:
    from isotok.spec import schema

    path = folder.path / NAME
    try:
        manifest: Record = json.loads(path.read_bytes())
        schema.check(manifest, "corpus_manifest", "")
    except ValueError as error:  # as a SpecError it would stand for an unsupported tokenizer
        raise ValueError(f"{path}: {error}") from None
    return manifest


def require_same_run(folder: Folder, plan: Record) -> None:
    """Refuse a folder with results of anything but `plan`. A run that left none binds nobody."""
    has_shards = any(path.suffix in _SHARD_SUFFIXES for path in folder.path.iterdir())
    if not (has_shards or folder.has_receipts()):
        return
    remedy = "choose another --out, or delete this one"
    if not (folder.path / NAME).exists():
        raise ValueError(f"{folder.path} has shards but no {NAME}; {remedy}")
    for difference in _differences(read(folder), plan):
        raise ValueError(f"{folder.path} has shards of another run: {difference}; {remedy}")


def _differences(old: Record, new: Record) -> Iterator[str]:
    if old["tokenizer"]["sha256"] != new["tokenizer"]["sha256"]:
        yield f"its tokenizer, {old['tokenizer']['name']!r}, had another hash"
    for name, now in new["options"].items():
        # Shards written without --skip-bad had no bad rows, so it may be added to go on.
        if old["options"][name] != now and not (name == "skip_bad" and now):
            yield f"the option {name} was {json.dumps(old['options'][name])}, not {json.dumps(now)}"
    before, after = ({file["path"]: file for file in run["inputs"]} for run in (old, new))
    for path in before | after:
        if path not in before or path not in after:
            yield f"the input {path} is {'new' if path in after else 'now missing'}"
        elif before[path] != after[path]:
            yield f"the input {path} has changed, in size or time of modification"
    if list(before) != list(after):
        yield "the inputs were in another order"
