"""Special and added tokens, as `transformers` gathers them from all the config files."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from isotok.added import flags_of
from isotok.spec.added_tokens import AddedToken

# A token as a config gives it: its content alone, or an object with `content` and some flags.
Stated: TypeAlias = str | Mapping[str, Any]


def content(token: Stated) -> str:
    text: str = token if isinstance(token, str) else token["content"]
    return text


def as_added(token: Stated, special: bool) -> AddedToken:
    """`special=True` makes it special whatever it states. Its id is yet to be given."""
    return AddedToken(id=0, **flags_of(token, special))


def identity(token: Stated) -> str | AddedToken:
    """Tokens are equal if their flags are too, and a string never equals an object."""
    return token if isinstance(token, str) else as_added(token, special=False)


def is_token(value: object) -> bool:
    """Whether the value of a key that is no standard role counts as a token."""
    return isinstance(value, str) or (
        isinstance(value, dict) and value.get("__type") == "AddedToken" and "content" in value
    )


def tokens_to_add(
    present: Iterable[AddedToken],
    listed: Iterable[Stated],
    roles: Mapping[str, Stated],
    extras: Iterable[Stated],
) -> list[AddedToken]:
    """The listed tokens, then each special token that is neither listed nor present."""
    listed = list(listed)
    known = {token.content for token in present} | set(map(content, listed))
    with_role = set(map(content, roles.values()))
    missing: dict[object, Stated] = {}
    for token in (*roles.values(), *extras):
        if content(token) not in known:
            missing.setdefault(identity(token), token)
    return [
        as_added(token, special=isinstance(token, str) or content(token) in with_role)
        for token in (*listed, *missing.values())
    ]
