"""The objects that callers pass, as the plain JSON data that a source holds."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FLAGS = ("single_word", "lstrip", "rstrip", "normalized", "special")  # of an added token


def as_json(value: object) -> str:
    import json

    return json.dumps(value, default=_token_object)


def from_json(text: str) -> Any:
    import json

    return json.loads(text)


def _token_object(token: Any) -> dict[str, Any]:
    """Any object with the fields of an added token, as `tokenizer_config.json` spells one."""
    if not hasattr(token, "content"):
        raise TypeError(f"{token!r} is neither JSON data nor an AddedToken")
    return {"__type": "AddedToken", **{key: getattr(token, key) for key in ("content", *FLAGS)}}


def model_keys(document: dict[str, Any]) -> dict[str, Any]:
    """The few values of `config.json` that bear on the tokenizer."""
    keys = ("model_type", "model_name", "tokenizer_class", "transformers_version", "_name_or_path")
    kept = {key: document[key] for key in keys if isinstance(document.get(key), str)}
    if type(size := document.get("vocab_size")) is int:
        kept["vocab_size"] = size
    encoder = document.get("encoder")
    return kept | {"encoder": model_keys(encoder)} if isinstance(encoder, dict) else kept
