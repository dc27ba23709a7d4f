"""The vectors file: a header, then a line for each input. See schemas/vectors.schema.json."""

from collections.abc import Iterator, Sequence
from hashlib import sha256
from typing import Any

from isotok.parity.cases import Case
from isotok.parity.lines import checked, json_lines
from isotok.parity.spelling import spelled
from isotok.parity.subject import Part, Subject

FORMAT, VERSION = "isotok-vectors", 1


def header(subject: Subject, count: int) -> dict[str, Any]:
    return {"format": FORMAT, "version": VERSION, **origin(subject), "count": count}


def origin(subject: Subject) -> dict[str, Any]:
    files = subject.source.files
    return {
        "as_written": subject.source.as_written,
        "sha256": {name: sha256(files[name]).hexdigest() for name in sorted(files)},
    }


def records(
    subject: Subject, cases: Sequence[Case], offsets: bool = False, decoded: bool = False
) -> Iterator[dict[str, Any]]:
    yield header(subject, len(cases))
    wanted: dict[Part, bool] = {"ids": True, "offsets": offsets, "decoded": decoded}
    for feature, text in cases:
        record: dict[str, Any] = {"feature": feature, "text": text}
        for part in filter(wanted.get, wanted):
            if (value := subject.expected(text, part)) is not None:
                record[part] = value
        yield record


def read(subject: Subject, path: str) -> list[Case]:
    """The inputs of a stored file, which must be whole and hold this tokenizer's ids."""
    lines = json_lines(path)
    place, line = next(lines, (path, None))
    stated = checked(place, line, "vectors", "header")
    cases = []
    for place, line in lines:
        record = checked(place, line, "vectors", "vector")
        if record["ids"] != subject.ids(record["text"]):
            raise ValueError(
                f"{place}: the model has other ids for {spelled(record['text'])}; "
                + why_other(stated, subject)
            )
        cases.append(Case(record["feature"], record["text"]))
    if len(cases) != stated["count"]:
        raise ValueError(f"{path} has {len(cases):,} inputs, but announces {stated['count']:,}")
    return cases


def why_other(stated: dict[str, Any], subject: Subject) -> str:
    """Why a file with the `origin` that is `stated` expects something else than the model gives."""
    actual = origin(subject)
    if changed := sorted({name for name, _ in stated["sha256"].items() ^ actual["sha256"].items()}):
        return f"the file was made for a model with another {', '.join(changed)}"
    if stated["as_written"] != actual["as_written"]:
        return f"the file was made with{'' if stated['as_written'] else 'out'} --as-written"
    return "the line has been edited"
