"""What `sentence-transformers` does to the tokenizer that `transformers` gives it."""

from dataclasses import replace
from typing import Any

from isotok.calls.arguments import NO_LIMIT
from isotok.embedding.files import HubOptions, ModelFiles, checked
from isotok.errors import SpecError
from isotok.loading.keys import CALL_SETTINGS
from isotok.loading.rules import load
from isotok.loading.save import source_of
from isotok.source import Source, files
from isotok.spec.normalizers import Lowercase, Sequence
from isotok.tokenizer import Tokenizer

# The model types whose config has another name for `max_position_embeddings`.
_POSITION_KEYS = {
    **dict.fromkeys(
        ("codegen", "ctrl", "gpt2", "gpt_bigcode", "gptj", "openai-gpt"), "n_positions"
    ),
    "dbrx": "max_seq_len",
    "rwkv": "context_length",
}


def load_tokenizer(
    name: str,
    model: ModelFiles,
    hub: HubOptions,
    as_written: bool,
    engine: str,
    threads: int | None,
) -> tuple[Tokenizer, int | None]:
    """The tokenizer, and the most ids that a row may have."""
    config = model.transformer or {}
    overrides = dict(config.get("tokenizer_args", config.get("processor_kwargs", {})))
    overrides.pop("trust_remote_code", None)
    if config.get("max_seq_length") is not None:
        overrides.setdefault("model_max_length", config["max_seq_length"])
    if config.get("transformer_task") == "text-generation":
        overrides["padding_side"] = "left"
    source = Source.pretrained(
        name, subfolder=model.subfolder, as_written=as_written, overrides=overrides, **vars(hub)
    )
    positions = None if "model_max_length" in overrides else _positions(source, config)
    started = _lowercasing(source) if config.get("do_lower_case") else source
    tok = Tokenizer._from_source(started, engine, threads)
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
