"""Which unit each file is in, once a folder has been updated.

A file stays in its units, and new files get new ones. So no change moves another file's rows.
"""

from collections.abc import Sequence

from isotok.corpus.folder import Record
from isotok.corpus.options import Options
from isotok.corpus.units import Part, Unit, spans_of, units_of
from isotok.reading.files import File


def is_recorded(run: Record) -> bool:
    return any("units" in record for record in run["inputs"])


def record(plan: Record, units: Sequence[Unit]) -> None:
    names: dict[str, list[str]] = {each["path"]: [] for each in plan["inputs"]}
    for unit in units:
        for file, _ in unit.parts:
            names[file.name].append(unit.name)
    for each in plan["inputs"]:
        each["units"] = names[each["path"]]


def units_after(old: Record, files: Sequence[File], options: Options) -> list[Unit]:
    before, new = _units_by_file(old), []
    parts: dict[str, list[Part]] = {}
    for file in files:
        spans, names = spans_of(file, options), before.get(file.name, [])
        if len(spans) != len(names):
            new.append(file)
            continue
        for name, span in zip(names, spans, strict=True):
            parts.setdefault(name, []).append(Part(file, span))
    first = 1 + max((int(name) for names in before.values() for name in names), default=-1)
    kept = [Unit(name, parts[name]) for name in sorted(parts, key=int)]
    return kept + units_of(new, options, files_share=True, first=first)


def unchanged_units(old: Record, plan: Record) -> set[str]:
    before, after = _contents(old), _contents(plan)
    return {name for name in after if before.get(name) == after[name]}


def _contents(run: Record) -> dict[str, list[object]]:
    """For each unit, all that its rows depend on but for the options."""
    units, contents = _units_by_file(run), dict[str, list[object]]()
    for each in run["inputs"]:
        facts = [each.get(key) for key in ("path", "within", "read_as", "bytes", "checksum")]
        for name in units.get(each["path"], ()):
            contents.setdefault(name, []).append(facts)
    return contents


def _units_by_file(run: Record) -> dict[str, list[str]]:
    """A run that was neither updated nor completed does not tell them."""
    if is_recorded(run):
        return {each["path"]: each["units"] for each in run["inputs"]}
    found: dict[str, dict[str, None]] = {}
    for shard in run.get("shards", ()):
        for source in shard.get("sources", ()):
            found.setdefault(source["path"], {})[shard["name"].partition("-")[0]] = None
    return {path: list(names) for path, names in found.items()}
