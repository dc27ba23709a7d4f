"""The vectors file: a header, then a line for each input. See schemas/vectors.schema.json."""

from collections.abc import Iterator, Sequence
from hashlib import sha256
from typing import Any

from isotok.parity.cases import Case
from isotok.parity.lines import json_lines
from isotok.parity.spelling import spelled
from isotok.parity.subject import Subject
from isotok.spec import schema

FORMAT, VERSION = "isotok-vectors", 1


def header(subject: Subject, count: int) -> dict[str, Any]:
    files = subject.source.files
    return {
        "format": FORMAT,
        "version": VERSION,
        "as_written": subject.source.as_written,
        "sha256": {name: sha256(files[name]).hexdigest() for name in sorted(files)},
        "count": count,
    }


def records(
    subject: Subject, cases: Sequence[Case], offsets: bool = False, decoded: bool = False
) -> Iterator[dict[str, Any]]:
    tok = subject.tok
    yield header(subject, len(cases))
    for feature, text in cases:
        ids = tok.encode(text)
        record: dict[str, Any] = {"feature": feature, "text": text, "ids": ids}
        if offsets:
            encoded = tok(text, return_offsets_mapping=True, verbose=False)
            record["offsets"] = encoded["offset_mapping"]
        if decoded:
            record["decoded"] = tok.decode(ids)
        yield record


def read(subject: Subject, path: str) -> list[Case]:
    """The inputs of a stored file, which must be whole and hold this tokenizer's ids."""
    lines = json_lines(path)
    place, line = next(lines, (path, None))
    stated = _checked(place, line, "header")
    cases = []
    for place, line in lines:
        record = _checked(place, line, "vector")
        if record["ids"] != subject.ids(record["text"]):
            raise ValueError(
                f"{place}: the model has other ids for {spelled(record['text'])}; "
                + _why_other(stated, header(subject, 0))
            )
        cases.append(Case(record["feature"], record["text"]))
    if len(cases) != stated["count"]:
        raise ValueError(f"{path} has {len(cases):,} inputs, but announces {stated['count']:,}")
    return cases


def _checked(place: str, value: Any, definition: str) -> dict[str, Any]:
    for pointer, problem in schema.misfits(value, "vectors", definition):
        raise ValueError(": ".join(filter(None, (place, pointer, problem))))
    return dict(value)


def _why_other(stated: dict[str, Any], actual: dict[str, Any]) -> str:
    if changed := sorted({name for name, _ in stated["sha256"].items() ^ actual["sha256"].items()}):
        return f"the vectors come from another {', '.join(changed)}"
    if stated["as_written"] != actual["as_written"]:
        return f"the vectors were made with{'' if stated['as_written'] else 'out'} --as-written"
    return "the line has been edited"
