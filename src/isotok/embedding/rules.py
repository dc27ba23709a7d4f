"""What `sentence-transformers` does to the tokenizer that `transformers` gives it."""

import math
import re
from dataclasses import replace
from typing import Any

from isotok.calls.arguments import NO_LIMIT
from isotok.embedding.files import ModelFiles, checked
from isotok.errors import SpecError
from isotok.loading.keys import CALL_SETTINGS
from isotok.loading.rules import load
from isotok.loading.save import source_of
from isotok.source import Source, files
from isotok.spec.documents import parse_json
from isotok.spec.normalizers import Lowercase, Sequence
from isotok.tokenizer import Tokenizer, from_source

# The model types whose config has another name for `max_position_embeddings`.
_POSITION_KEYS = {
    **dict.fromkeys(
        ("codegen", "ctrl", "gpt2", "gpt_bigcode", "gptj", "openai-gpt"), "n_positions"
    ),
    "dbrx": "max_seq_len",
    "rwkv": "context_length",
}


def load_tokenizer(
    source: Source, model: ModelFiles, engine: str, threads: int | None
) -> tuple[Tokenizer, int | None]:
    """The tokenizer, and the most ids that a row may have."""
    config = model.transformer or {}
    overrides = dict(config.get("tokenizer_args", config.get("processor_kwargs", {})))
    overrides.pop("trust_remote_code", None)
    if config.get("max_seq_length") is not None:
        overrides.setdefault("model_max_length", config["max_seq_length"])
    if config.get("transformer_task") == "text-generation":
        overrides["padding_side"] = "left"
    source = source.replace(overrides)
    positions = None if "model_max_length" in overrides else _positions(source, config)
    started = _lowercasing(source) if config.get("do_lower_case") else source
    tok = from_source(started, engine, threads)
    if model.transformer is None and tok.chat_template is not None:
        raise SpecError(
            source.path(files.CONFIG),
            "/chat_template",
            "this model has no modules.json, so sentence-transformers would put each text into its "
            "chat template; use apply_chat_template for that, or a Tokenizer for plain text",
        )
    return tok, limit_of(tok, positions)


def limit_of(tok: Tokenizer, positions: int | None = None) -> int | None:
    limit = min(tok.model_max_length, positions or tok.model_max_length)
    return int(limit) if limit <= NO_LIMIT else None


def refuse_disputed_limit(source: Source, limit: int | None, enough: int | None, ask: str) -> None:
    """For a model without settings of its own. No row is longer than `enough` in any case.

    An export keeps the truncation that its tokenizer last had, and drops the file with the limit.
    If that truncation disagrees with the other files, neither is known to be the model's.
    """
    data, path = source.files.get(files.TOKENIZER, b""), source.path(files.TOKENIZER)
    if not re.search(rb'"truncation"\s*:\s*\{', data):  # most files need not be parsed
        return
    stored = (parse_json(data, path).get("truncation") or {}).get("max_length", limit)
    if len({min(each or math.inf, enough or math.inf) for each in (stored, limit)}) > 1:
        raise SpecError(
            path,
            "/truncation/max_length",
            f"found {stored}, but the other files give {limit or 'no limit'}, and there are no "
            "sentence-transformers settings to decide; look the limit up on the card of the "
            f"original model, and pass {ask}",
        )


def _positions(source: Source, config: dict[str, Any]) -> int | None:
    data = source.files.get(files.MODEL_CONFIG, b"{}")
    stated = checked(data, source.path(files.MODEL_CONFIG), "positions")
    stated |= config.get("config_args", config.get("config_kwargs", {}))
    other_key = _POSITION_KEYS.get(str(stated.get("model_type")))
    positions = stated.get("max_position_embeddings", stated.get(other_key))
    return positions if isinstance(positions, int) and positions > 0 else None


def _lowercasing(source: Source) -> Source:
    """A normalizer does it, not `str.lower`: "[SEP]" in a text stays that token."""
    loaded = load(source)
    spec, settings = loaded.spec, loaded.settings
    first = spec.normalizer
    steps = first.normalizers if isinstance(first, Sequence) else (first,) if first else ()
    if Lowercase() in steps:
        return source
    config = {key: value for key, value in settings.items() if key in CALL_SETTINGS}
    spec = replace(spec, normalizer=Sequence((Lowercase(), *steps)))
    return source_of(spec, config | settings["special_tokens"])
