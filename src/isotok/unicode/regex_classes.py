"""The character classes and case folding of the reference's regular expressions."""

from functools import cache

from isotok.unicode.charset import CharSet
from isotok.unicode.storage import mapping, parse_charset, rows


@cache
def class_spelled(source: str) -> CharSet | None:
    r"""The members of `\w`, `[\w]`, `\d`, `\s`, `\h` or a POSIX bracket such as `[[:alpha:]]`."""
    members = rows("classes").get(source)
    return None if members is None else parse_charset(members)


@cache
def _properties(table: str) -> dict[str, str]:
    return {name: members for names, members in rows(table).items() for name in names.split()}


@cache
def property_named(name: str) -> CharSet | None:
    """A category, script, binary property or block; `name` is lower-case letters and digits."""
    for table in "properties", "blocks":
        if name in _properties(table):
            return parse_charset(_properties(table)[name])
    return None


@cache
def folds() -> dict[int, str]:
    """Characters are the same but for case if they fold to the same text, which may be longer."""
    return mapping("folds")


@cache
def unfolds() -> dict[str, str]:
    """All the single characters that fold to each text, but for that text itself."""
    chars: dict[str, str] = {}
    for code_point, folded in folds().items():
        chars[folded] = chars.get(folded, "") + chr(code_point)
    return chars
