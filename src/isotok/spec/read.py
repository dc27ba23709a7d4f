"""Read a tokenizer.json into a Spec, or refuse it and name the place.

The schema comes first. Each top-level part that fits it is then built, with the checks that a
schema cannot state, so one pass finds the problems of all parts.
"""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from itertools import islice
from operator import itemgetter
from typing import Any

from isotok import limits
from isotok.errors import SpecError
from isotok.spec import Spec, schema
from isotok.spec.added_tokens import AddedToken, numbered
from isotok.spec.documents import gc_paused, parse_json_literally, walk, with_floats
from isotok.spec.problems import Report, below, past_limit, shown
from isotok.spec.read_model import length_faults, read_model
from isotok.spec.read_stages import ROLES, StageReader
from isotok.spec.read_version2 import Version2StageReader, with_version2_parts

_VERSIONS = {"1.0": ("tokenizer", StageReader), "2.0": ("tokenizer_v2", Version2StageReader)}


@dataclass(frozen=True, slots=True)
class TokenizerFile:
    """A Spec, and what else the file states: that only matters to the loading rules."""

    spec: Spec
    stated_added_tokens: tuple[AddedToken, ...]
    truncation: dict[str, Any] | None
    padding: dict[str, Any] | None


def read_tokenizer(data: bytes, file: str) -> TokenizerFile:
    """Raises `SpecError` for the first of `all_problems`."""
    report = Report(file)
    with gc_paused():
        result = _read(data, report)
    if result is None:
        raise report.problems[0]
    return result


def all_problems(data: bytes, file: str) -> list[SpecError]:
    """Every reason for which `read_tokenizer` would refuse the file."""
    report = Report(file)
    try:
        with gc_paused():
            _read(data, report)
    except SpecError as fatal:
        return [fatal]
    return report.problems


def _read(data: bytes, report: Report) -> TokenizerFile | None:
    document = parse_json_literally(data, report.file)
    version = _version(document, report.file)
    schema_name, stage_reader = _VERSIONS[version]
    skeleton = _skeleton(document, report.file)
    report.extend(schema.misfits(skeleton, schema_name))
    if len(report.problems) == limits.PROBLEMS:
        return None
    faulty = {problem.pointer.split("/")[1] for problem in report.problems}
    sound = {key: part for key, part in skeleton.items() if key not in faulty and part is not None}

    entries = document["added_tokens"] if "added_tokens" in sound else []
    stated = _added_tokens(entries, schema_name, report)
    stages = {
        role: stage_reader(role, report).stage(sound[role], f"/{role}")
        for role in ROLES
        if role in sound
    }
    model = None
    if "model" in sound:
        model = read_model(sound["model"] | _tables(document["model"]), report)
    if model is None or report.problems:
        return None
    spec = Spec(model, numbered(stated, model), **stages)
    report.extend(_id_clashes(spec.added_tokens, stated))
    if version == "2.0":
        spec = with_version2_parts(spec, sound, report)
    if report.problems:
        return None
    return TokenizerFile(spec, stated, sound.get("truncation"), sound.get("padding"))


def _version(document: Any, file: str) -> str:
    if not isinstance(document, dict):
        raise SpecError(file, "", f"found {shown(document)}; a tokenizer.json holds an object")
    version = document.get("version", "1.0")
    if not isinstance(version, str) or version not in _VERSIONS:
        supported = " or ".join(map(shown, _VERSIONS))
        raise SpecError(file, "/version", f"found {shown(version)}; expected {supported}")
    return version


def _tables(model: dict[str, Any]) -> dict[str, Any]:
    """The parts of a model that are too large for the schema."""
    return {key: model[key] for key in ("vocab", "merges") if type(model.get(key)) in (dict, list)}


def _skeleton(document: dict[str, Any], file: str) -> dict[str, Any]:
    """The document with its vocabulary, merges and added tokens emptied."""
    skeleton = dict(document)
    if isinstance(model := document.get("model"), dict):
        skeleton["model"] = model | {key: type(table)() for key, table in _tables(model).items()}
    if isinstance(document.get("added_tokens"), list):
        skeleton["added_tokens"] = []
    for pointer, _, _ in islice(walk(skeleton), limits.PIPELINE_VALUES, None):
        problem = f"a pipeline of more than {limits.PIPELINE_VALUES:,} values is not supported"
        raise SpecError(file, pointer, problem)
    return dict(with_floats(skeleton, file))


def _added_tokens(entries: list[Any], schema_name: str, report: Report) -> tuple[AddedToken, ...]:
    if len(entries) > limits.ADDED_TOKENS:
        report.add("/added_tokens", past_limit(len(entries), "entries", limits.ADDED_TOKENS))
    else:
        report.extend(_added_token_faults(entries, schema_name))
    values = itemgetter(*(field.name for field in fields(AddedToken)))
    return () if report.problems else tuple(AddedToken(*values(entry)) for entry in entries)


def _added_token_faults(entries: list[Any], schema_name: str) -> Iterator[tuple[str, str]]:
    """The schema is slow, so it sees an entry only if none of the same shape has passed."""
    passed = set()
    for index, entry in enumerate(entries):
        shape = (*entry, *map(type, entry.values())) if isinstance(entry, dict) else None
        if (
            shape in passed
            and 0 <= entry["id"] <= limits.LARGEST_ID
            and len(entry["content"]) <= limits.TOKEN_CHARACTERS
        ):
            continue
        pointer = below("/added_tokens", index)
        if faults := list(schema.misfits(entry, schema_name, "added_token", pointer)):
            yield from faults
        else:
            passed.add(shape)
            yield from length_faults(entry["content"], below(pointer, "content"))


def _id_clashes(
    added: tuple[AddedToken, ...], stated: tuple[AddedToken, ...]
) -> Iterator[tuple[str, str]]:
    """New ids count on from the vocabulary's size, so after a gap they may be taken already."""
    owners: dict[int, str] = {}
    places = {token.content: index for index, token in enumerate(stated)}
    for token in added:
        if (owner := owners.setdefault(token.id, token.content)) != token.content:
            both = f"{shown(owner)} and {shown(token.content)} would both get the id {token.id}"
            remedy = "list both in /model/vocab, whose ids have gaps"
            yield below("/added_tokens", places[token.content], "id"), f"{both}; {remedy}"
