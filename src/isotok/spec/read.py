"""Read a tokenizer.json into a Spec, or refuse it and name the place.

The schema comes first. Each component that fits it is then built, with the checks that a schema
cannot state, so one pass finds the problems of all components.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from itertools import islice
from operator import itemgetter
from typing import Any

from isotok import limits
from isotok.errors import SpecError
from isotok.memory import gc_paused
from isotok.spec import Spec, schema
from isotok.spec.added_tokens import AddedToken, numbered
from isotok.spec.bulk import parse_tokenizer
from isotok.spec.documents import walk, with_floats
from isotok.spec.growth import growth_faults
from isotok.spec.problems import Report, below, past_limit, shown
from isotok.spec.read_model import length_faults, read_model
from isotok.spec.read_stages import ROLES, StageReader
from isotok.spec.read_version2 import Version2StageReader, with_version2_parts

_VERSIONS = {"1.0": ("tokenizer", StageReader), "2.0": ("tokenizer_v2", Version2StageReader)}


@dataclass(frozen=True)
class TokenizerFile:
    """A Spec, and what else the file states: that only matters to the loading rules."""

    spec: Spec
    stated_added_tokens: tuple[AddedToken, ...]
    truncation: dict[str, Any] | None
    padding: dict[str, Any] | None


def read_tokenizer(data: bytes, file: str) -> TokenizerFile:
    """Raises `SpecError` for one of `all_problems`."""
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
        return [*report.problems, fatal]
    return report.problems


def _read(data: bytes, report: Report) -> TokenizerFile | None:
    document, merges = parse_tokenizer(data, report.file)
    version = _version(document, report.file)
    schema_name, stage_reader = _VERSIONS[version]
    skeleton = _skeleton(document, report.file)
    report.extend(schema.misfits(skeleton, schema_name))
    if len(report.problems) == limits.PROBLEMS:
        return None
    misfits = [problem.pointer for problem in report.problems]

    stated = _added_tokens(document.get("added_tokens"), schema_name, report)
    stages = {
        role: stage_reader(role, misfits, report).stage(skeleton[role], f"/{role}")
        for role in ROLES
        if skeleton.get(role) is not None
    }
    model = None
    if "/model" not in misfits:
        model = read_model(skeleton["model"] | _tables(document["model"]), misfits, report, merges)
    if model is None or report.problems:
        return None
    spec = Spec(model, numbered(stated, model), **stages)
    report.extend(_id_clashes(spec.added_tokens, stated))
    report.extend(growth_faults(stages))
    if version == "2.0":
        spec = with_version2_parts(spec, skeleton, report)
    if report.problems:
        return None
    return TokenizerFile(spec, stated, skeleton.get("truncation"), skeleton.get("padding"))


def _version(document: Any, file: str) -> str:
    """Checked before all else: with another version, or another kind of file, the rest is noise."""
    if not isinstance(document, dict):
        raise SpecError(file, "", f"found {shown(document)}; a tokenizer.json holds an object")
    version = document.get("version", "1.0")
    if not isinstance(version, str) or version not in _VERSIONS:
        supported = " or ".join(map(shown, _VERSIONS))
        raise SpecError(file, "/version", f"found {shown(version)}; expected {supported}")
    if "model" not in document:
        found = f"found only the keys {shown(list(islice(document, 7)))}"
        raise SpecError(file, "/model", f"{found}; a tokenizer.json has a 'model'")
    return version


def _tables(model: dict[str, Any]) -> dict[str, Any]:
    """The parts of a model that are too large for the schema."""
    keys = "vocab", "merges"
    return {key: model[key] for key in keys if isinstance(model.get(key), Mapping | list)}


def _skeleton(document: dict[str, Any], file: str) -> dict[str, Any]:
    """The document with its vocabulary, merges and added tokens emptied."""
    skeleton = dict(document)
    if isinstance(model := document.get("model"), dict):
        tables = _tables(model).items()
        skeleton["model"] = model | {key: [] if type(it) is list else {} for key, it in tables}
    if isinstance(document.get("added_tokens"), list):
        skeleton["added_tokens"] = []
    for path, _ in islice(walk(skeleton), limits.PIPELINE_VALUES, None):
        problem = f"a pipeline of more than {limits.PIPELINE_VALUES:,} values is not supported"
        raise SpecError(file, below("", *path), problem)
    return dict(with_floats(skeleton, file))


def _added_tokens(entries: Any, schema_name: str, report: Report) -> tuple[AddedToken, ...]:
    if not isinstance(entries, list):
        return ()
    if len(entries) > limits.ADDED_TOKENS:
        report.add("/added_tokens", past_limit(len(entries), "entries", limits.ADDED_TOKENS))
    else:
        report.extend(_added_token_faults(entries, schema_name, report.file))
    values = itemgetter(*(field.name for field in fields(AddedToken)))
    return () if report.problems else tuple(AddedToken(*values(entry)) for entry in entries)


def _added_token_faults(
    entries: list[Any], schema_name: str, file: str
) -> Iterator[tuple[str, str]]:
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
        plain = with_floats(entry, file, ("added_tokens", index))
        if faults := list(schema.misfits(plain, schema_name, "added_token", pointer)):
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
