"""Note the characters that the installed `tokenizers` treats otherwise than isotok's tables say.

Run it under each earlier release that has other Unicode data than the one before it. It rewrites
that release's rows in src/isotok/unicode/tables/releases.txt.
"""

from pathlib import Path

import tokenizers
from probe_unicode import PROBES

from isotok.unicode.charset import CharSet
from isotok.unicode.storage import FOLDER, HEADER, format_charset, parse_charset, parse_text, rows

MAPPINGS = ("lowercase", "folds")
# Oniguruma has redefined this class; a pattern that has it is left to an earlier release.
REDEFINED = "[[:punct:]]"
# These only decide whether a cluster of 6 bytes or more takes in the next character.
JOINING = ("pictographic", "consonant", "linker", "conjunct_extend")


def differences(table: str) -> dict[str, CharSet]:
    found, ours = PROBES[table](), rows(table)
    if table in MAPPINGS:
        keys = (k for k in found | ours if found.get(k, "").strip() != ours.get(k, "").strip())
        return {key: CharSet.of(parse_text(key)) for key in keys}
    if table == "properties":  # a row has all the names of one set
        found, ours = ({n: v for k, v in t.items() for n in k.split()} for t in (found, ours))
    sets = {
        key: (parse_charset(found[key]), parse_charset(ours[key])) for key in found.keys() & ours
    }
    return {key: (one - other) | (other - one) for key, (one, other) in sets.items()}


def union(sets: list[CharSet]) -> CharSet:
    return CharSet.of_ranges(each for members in sets for each in members.ranges())


def main() -> None:
    graphemes, classes = differences("graphemes"), differences("classes")
    joining = [graphemes.pop(name) for name in JOINING]
    tables = ["stages", *MAPPINGS, *["properties"] * any(classes.values())]
    del classes[REDEFINED]
    named = [graphemes, classes, *map(differences, tables)]
    everywhere = union([members for table in named for members in table.values()])
    path, version = Path(FOLDER, "releases.txt"), tokenizers.__version__
    table = {key: value.strip() for key, value in rows("releases").items()} if path.exists() else {}
    table[version] = format_charset(everywhere)
    table[f"{version} joining"] = format_charset(union(joining))
    lines = "".join(f"{key}: {value}".rstrip() + "\n" for key, value in sorted(table.items()))
    path.write_text(f"{HEADER}, probed from the releases of tokenizers it names\n{lines}", "ascii")


if __name__ == "__main__":
    main()
