"""The common edits of a source, made on a running engine without the loading rules.

Invariant: where this gives a result, the loading rules give the same. In any doubt, and for every
wrong value, it gives None, and the rules decide. A property test holds the two together.
"""

from __future__ import annotations

from isotok import limits
from isotok.added import flags_of
from isotok.importing import import_lock
from isotok.runtime.started import Started
from isotok.source.plain import from_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from typing import Any

    from isotok.source import Source


def _is_text(value: object) -> bool:
    return isinstance(value, str) and value.encode(errors="ignore").decode() == value


def _is_texts(value: object) -> bool:
    return isinstance(value, list) and bool(value) and all(map(_is_text, value))


# The overrides that become a setting of the same name, and the values for which they do.
_SETTINGS: dict[str, Callable[[Any], bool]] = {
    **dict.fromkeys(("padding_side", "truncation_side"), ("left", "right").__contains__),
    **dict.fromkeys(
        ("split_special_tokens", "clean_up_tokenization_spaces", "sanitize_control_tokens"),
        lambda value: type(value) is bool,
    ),
    **dict.fromkeys(("model_input_names", "chat_control_tokens"), _is_texts),
    "model_max_length": lambda value: type(value) is int and 0 <= value < 2**128,
    "chat_template": _is_text,
}


def applied(started: Started, source: Source, edits: Iterable[str]) -> Started | None:
    """`source` is what results from the `edits`."""
    result: Started | None = started
    for edit in map(from_json, edits):
        if result is None or result.kind != "native" or "variant" in edit:
            return None
        if "tokens" in edit:
            result = _with_tokens(result, source, edit["tokens"], edit["special"])
        else:
            result = _with_overrides(result, source, edit["overrides"])
    return result


def _with_overrides(started: Started, source: Source, overrides: dict[str, Any]) -> Started | None:
    values = {key: value for key, value in overrides.items() if key != "pad_token"}
    if not all(key in _SETTINGS and _SETTINGS[key](value) for key, value in values.items()):
        return None
    changed = _changed(started, **values)
    return _with_pad(changed, source, overrides["pad_token"]) if values != overrides else changed


def _with_pad(started: Started, source: Source, pad: Any) -> Started | None:
    settings = started.settings
    if not (settings["pad_is_free"] and pad and _is_text(pad)):
        return None
    known = next((token for token in settings["added_tokens"] if token["content"] == pad), None)
    if known is None and source.as_written and started.engine.token_id(pad) is not None:
        result: Started | None = started  # as written, an entry serves as it is
    elif known is None:
        result = _with_tokens(started, source, [pad], special=True)
        result = result and _changed(result, pad_is_free=False)  # the next one would drop this
    else:
        is_plain = known == {"id": known["id"], **flags_of(pad, special=True)}
        stays = known["special"] and (is_plain or not settings["resets_flags"])
        result = started if stays and pad not in settings["unflagged_tokens"] else None
    if result is None:
        return None
    roles = settings["special_tokens"] | {"pad_token": pad}
    named = {*roles.values(), *settings["extra_special_tokens"]}
    ids = settings["special_ids"] | {pad: result.engine.token_id(pad)}
    special_ids = {token: token_id for token, token_id in ids.items() if token in named}
    return _changed(result, special_tokens=roles, special_ids=special_ids)


def _with_tokens(
    started: Started, source: Source, stated: Sequence[Any], special: bool
) -> Started | None:
    """The twin of `isotok.spec.added_tokens.numbered`."""
    with import_lock:
        from isotok.native import NativeEngine

    engine, settings = started.engine, started.settings
    tokens = [flags for token in stated if (flags := flags_of(token, special))["content"]]
    awaited = settings["awaited_tokens"]
    if awaited is None or not all(_is_fit(t) and t["content"] not in awaited for t in tokens):
        return None
    by_content: dict[str, Any] = {token["content"]: token for token in settings["added_tokens"]}
    next_id = max([settings["vocab_size"], *(t["id"] + 1 for t in settings["added_tokens"][-1:])])
    unflagged, length = set(settings["unflagged_tokens"]), settings["length"]
    for token in tokens:
        content = token["content"]
        earlier = by_content.get(content)
        token_id = earlier["id"] if earlier else engine.token_id(content)
        if token_id is None:
            token_id, next_id, length = next_id, next_id + 1, length + 1
        unflagged.discard(content)
        if earlier and earlier["special"] and not token["special"]:
            unflagged.add(content)
            token["special"] = True
        by_content[content] = {"id": token_id, **token}

    by_id = {token["id"]: token for token in by_content.values()}
    if len(by_id) < len(by_content) or next_id > limits.LARGEST_ID:
        return None
    in_order = [by_id[token_id] for token_id in sorted(by_id)]
    changed = isinstance(engine, NativeEngine) and engine.with_added(in_order, source)
    if not changed:
        return None
    more = {"added_tokens": in_order, "unflagged_tokens": sorted(unflagged), "length": length}
    return _changed(Started(changed, settings), **more)


def _is_fit(token: dict[str, Any]) -> bool:
    content, *flags = token.values()
    is_short = len(content) <= limits.TOKEN_CHARACTERS
    return is_short and _is_text(content) and all(type(flag) is bool for flag in flags)


def _changed(started: Started, **values: Any) -> Started:
    settings: Any = {**started.settings, **values}
    return Started(started.engine, settings)
