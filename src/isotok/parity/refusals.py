"""Every reason for which a tokenizer is refused. Loading stops at the first."""

import json
from collections.abc import Iterator
from typing import Any

from isotok.errors import SpecError
from isotok.loading.config import SCHEMA, keys_of_kind, read_configs
from isotok.loading.rules import class_and_profile
from isotok.source import Source, files
from isotok.spec import schema
from isotok.spec.documents import parse_json
from isotok.spec.read import all_problems

_CHOOSING = (files.TOKENIZER, files.MODEL_CONFIG)  # besides the config


def all_refusals(source: Source, first: SpecError) -> list[SpecError]:
    """Each file is read alone, so that a fault in one does not hide those of the others."""
    by_file = {name: list(_of_file(source, name, first)) for name in source.files}
    found = [first, *(problem for problems in by_file.values() for problem in problems)]
    if not by_file.get(files.MODEL_CONFIG):
        found += _of_class(source)
    return list({str(problem): problem for problem in found}.values())


def _only(source: Source, contents: dict[str, bytes]) -> Source:
    paths = {name: source.path(name) for name in contents}
    return Source(source.name, contents, paths, source.as_written)


def _of_file(source: Source, name: str, first: SpecError) -> Iterator[SpecError]:
    data, path = source.files[name], source.path(name)
    if name == files.TOKENIZER:
        found = all_problems(data, path)
        # Under another name it may be another format, whose reader has spoken.
        yield from found if path.endswith(name) or str(first) in map(str, found) else ()
        return
    try:
        read_configs(_only(source, {name: data}))
    except SpecError as error:
        yield error
        if name == files.CONFIG and (config := _config(source)):
            idle = keys_of_kind("unimplemented") if source.as_written else set()
            read = {key: value for key, value in config.items() if key not in idle}
            yield from schema.problems(read, SCHEMA, path)


def _of_class(source: Source) -> Iterator[SpecError]:
    """The class is chosen by two keys, whatever is wrong with the rest of the config."""
    config = _config(source)
    naming = {key: config[key] for key in ("tokenizer_class", "auto_map") if key in config}
    kept = {name: source.files[name] for name in _CHOOSING if name in source.files}
    try:
        contents = kept | {files.CONFIG: json.dumps(naming).encode()}
        class_and_profile(read_configs(_only(source, contents)), {})
    except SpecError as error:
        yield error


def _config(source: Source) -> dict[str, Any]:
    try:
        document = parse_json(source.files.get(files.CONFIG, b"{}"), files.CONFIG)
    except SpecError:
        return {}
    return document if isinstance(document, dict) else {}
