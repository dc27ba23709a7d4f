"""What `sentence-transformers` does to the tokenizer that `transformers` gives it."""

import math
import os
import re
from dataclasses import replace
from typing import Any

from isotok.calls.arguments import NO_LIMIT
from isotok.embedding.files import ModuleFiles, saved_in
from isotok.errors import SpecError
from isotok.loading.config import SCHEMA, is_override
from isotok.loading.keys import CALL_SETTINGS
from isotok.loading.rules import load
from isotok.loading.save import source_of
from isotok.source import Source, files
from isotok.spec import schema
from isotok.spec.documents import parse_json
from isotok.spec.normalizers import Lowercase, Sequence
from isotok.spec.problems import below
from isotok.tokenizer import Tokenizer

_HUB_ARGUMENTS = ("trust_remote_code", "use_auth_token")


class DisputedLimit(SpecError):
    sure_limit: int  # no file gives less


def overrides_of(module: ModuleFiles) -> dict[str, Any]:
    """The arguments of `from_pretrained`, less those that it passes over, such as `truncation`."""
    config = module.config
    key = "tokenizer_args" if "tokenizer_args" in config else "processor_kwargs"
    overrides = {}
    for name, value in config.get(key, {}).items():
        if name in _HUB_ARGUMENTS or name.endswith("_token_id"):
            continue
        if is_override(name):
            overrides[name] = value
        elif name.endswith("_token"):
            problem = "found a new role for a token; name it in tokenizer_config.json instead"
            raise SpecError(module.path, below("", key, name), problem)
    for pointer, problem in schema.misfits(overrides, SCHEMA, at=f"/{key}"):
        raise SpecError(module.path, pointer, problem)
    if config.get("max_seq_length") is not None:
        overrides.setdefault("model_max_length", config["max_seq_length"])
    if config.get("transformer_task") == "text-generation":
        overrides["padding_side"] = "left"
    return overrides


def limit_of(tok: Tokenizer, positions: int | None = None) -> int | None:
    limit = min(tok.model_max_length, positions or tok.model_max_length)
    return int(limit) if limit <= NO_LIMIT else None


def stored_limit(source: Source) -> int | None:
    """Where tokenizer.json itself truncates. The rest of the file need not be parsed for that."""
    found = re.search(rb'"truncation"\s*:\s*(\{[^{}]*\})', source.files.get(files.TOKENIZER, b""))
    stored = parse_json(found[1], source.path(files.TOKENIZER)) if found else {}
    limit: int | None = stored.get("max_length")
    return limit


def last_truncation(source: Source) -> int | None:
    """As `stored_limit`, or that of the file from which this one was converted."""
    folder = os.path.dirname(source.path(files.TOKENIZER))
    return stored_limit(source) or saved_in(folder).get("truncation")


def refuse_disputed_limit(source: Source, limit: int | None, enough: int | None, ask: str) -> None:
    """For a model without settings of its own. No row is longer than `enough` in any case.

    An export keeps the truncation that its tokenizer last had, and drops the file with the limit.
    If that truncation disagrees with the other files, neither is known to be the model's.
    """
    if (stored := last_truncation(source)) is None:
        return
    if len({min(each or math.inf, enough or math.inf) for each in (stored, limit)}) > 1:
        error = DisputedLimit(
            source.path(files.TOKENIZER),
            "/truncation/max_length",
            f"found {stored}, but the other files give {limit or 'no limit'}, and there are no "
            "sentence-transformers settings to decide; look the limit up on the card of the "
            f"original model, and pass {ask}",
        )
        error.sure_limit = min(stored, limit or stored)
        raise error


def lowercasing(source: Source) -> Source:
    """A normalizer does it, not `str.lower`: "[SEP]" in a text stays that token."""
    loaded = load(source)
    spec, settings = loaded.spec, loaded.settings
    first = spec.normalizer
    steps = first.normalizers if isinstance(first, Sequence) else (first,) if first else ()
    if Lowercase() in steps:
        return source
    kept = (*CALL_SETTINGS, "chat_template", "extra_special_tokens")
    config = {key: value for key, value in settings.items() if key in kept}
    spec = replace(spec, normalizer=Sequence((Lowercase(), *steps)))
    return source_of(spec, config | settings["special_tokens"])
