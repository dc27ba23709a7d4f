"""What a few classes do in a call, beyond their pipeline, as settings for the Tokenizer."""

from dataclasses import replace
from functools import partial
from typing import Any

from isotok.loading.profiles import templates
from isotok.loading.profiles.parts import SPACE, text
from isotok.loading.profiles.profile import Built
from isotok.loading.tokens import content
from isotok.spec import Spec, normalizers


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


def _infilling(built: Built, framed: bool) -> Spec:
    spaces = normalizers.Replace(text(" "), SPACE)
    return replace(built.spec, normalizer=spaces, post_processor=templates.infilling(built, framed))


INFILLING = {
    "infilling": partial(_infilling, framed=True),
    "bare infilling": partial(_infilling, framed=False),
}


def ctc(built: Built) -> dict[str, Any]:
    return {"groups_ids": True}


def code_gen(built: Built) -> dict[str, Any]:
    if not built.options["return_token_type_ids"] or built.options["model_input_names"]:
        return {}
    return {"model_input_names": ["input_ids", "attention_mask", "token_type_ids"]}
