"""The settings of PyLate's and Stanford's ColBERT, as `sentence-transformers` translates them."""

from collections.abc import Iterable
from typing import Any

from isotok.tokenizer import Tokenizer

_PYLATE_KEYS = {
    *("query_length", "document_length", "query_expansion", "do_query_expansion"),
    *("attend_to_expansion_tokens", "attend_to_mask_tokens"),
    *("query_prefix", "document_prefix", "skiplist_words"),
}
_QUERY_LENGTH = 32
_MARKER = {"__type": "AddedToken", "normalized": False, "special": True}


def is_pylate(settings: dict[str, Any]) -> bool:
    """`settings` is config_sentence_transformers.json. Early versions named no `model_type`."""
    is_possible = settings.get("model_type") in (None, "ColBERT", "MultiVectorEncoder")
    return is_possible and not _PYLATE_KEYS.isdisjoint(settings)


def from_stanford(metadata: dict[str, Any]) -> dict[str, Any]:
    """PyLate's settings for an artifact.metadata."""
    return {
        "query_prefix": f"{metadata.get('query_token_id') or '[unused0]'} ",
        "document_prefix": f"{metadata.get('doc_token_id') or '[unused1]'} ",
        "query_length": metadata.get("query_maxlen"),
        "document_length": metadata.get("doc_maxlen"),
        "attend_to_expansion_tokens": metadata.get("attend_to_mask_tokens"),
    }


def prefixes(settings: dict[str, Any]) -> dict[str, str]:
    """What marks a text of each task. It goes before the prompt of that name."""
    keys = {task: f"{task}_prefix" for task in ("query", "document")}
    return {task: settings[key] or "" for task, key in keys.items() if key in settings}


def marked(prompts: dict[str, str], marks: dict[str, str]) -> dict[str, str]:
    return prompts | {name: mark + prompts[name].removeprefix(mark) for name, mark in marks.items()}


def transformer_defaults(settings: dict[str, Any]) -> dict[str, Any]:
    """For the keys that sentence_bert_config.json leaves out."""
    keys = ("query_length", "document_length", "query_expansion")
    defaults = {key: settings.get(key) for key in keys}
    if "query_expansion" not in settings and settings.get("do_query_expansion") is not False:
        attend = settings.get("attend_to_expansion_tokens", settings.get("attend_to_mask_tokens"))
        length = defaults.pop("query_length") or _QUERY_LENGTH
        defaults["query_expansion"] = {"strategy": "fixed", "attend": attend, "length": length}
    return defaults


def with_markers(tok: Tokenizer, stated: Iterable[str]) -> Tokenizer:
    """A prefix such as "[unused0] " means that token, which the tokenizer would split."""
    markers = []
    for prefix in filter(str.strip, stated):
        known = (text for text in (prefix, prefix.split()[0]) if has_token(tok, text))
        if (marker := next(known, None)) and tok.tokenize(marker) != [marker]:
            markers.append({"content": marker, **_MARKER})
    if not markers:
        return tok
    return tok.with_tokens(markers, special=True).replace(extra_special_tokens=markers)


def has_token(tok: Tokenizer, token: str) -> bool:
    return token == tok.unk_token or tok.convert_tokens_to_ids(token) != tok.unk_token_id
