"""What a few classes do in a call, beyond their pipeline, as settings for the Tokenizer."""

from typing import Any

from isotok.loading.profiles.profile import Built
from isotok.loading.tokens import content


def translation(built: Built) -> dict[str, Any]:
    """A target text has the source's template, with its own language in it."""
    language = built.options["tgt_lang"]
    return {"target_overrides": {"src_lang": language}} if language else {}


def whisper(built: Built) -> dict[str, Any]:
    bounds = built.token("<|startofprev|>"), built.token("<|startoftranscript|>")
    return {"prompt_bounds": [token_id for _, token_id in bounds]}


def code_llama(built: Built) -> dict[str, Any]:
    marker = built.options["fill_token"]
    return {"infilling_marker": marker and content(marker)}


def code_gen(built: Built) -> dict[str, Any]:
    if not built.options["return_token_type_ids"] or built.options["model_input_names"]:
        return {}
    return {"model_input_names": ["input_ids", "attention_mask", "token_type_ids"]}
