"""Work out the settings: what a Tokenizer knows besides its pipeline."""

import math
from typing import Any, cast

from isotok.formats.file import Opened
from isotok.loading.options import Options
from isotok.loading.profiles.profile import Built, Profile
from isotok.loading.settings import AddedTokenFields, Settings
from isotok.loading.tokens import content
from isotok.spec import Spec
from isotok.spec.finishing import Finishing
from isotok.spec.models import BPE, Unigram

NO_LIMIT = int(1e30)
_CLEAN_UP_BPE = "clean_up_tokenization_spaces_for_bpe_even_though_it_will_corrupt_output"


def summarize(
    class_name: str,
    profile: Profile,
    built: Built,
    opened: Opened,
    unflagged: list[str],
    pad_is_free: bool,
) -> Settings:
    spec, options = built.spec, built.options
    roles = {role: content(token) for role, token in options.roles.items()}
    extras = [content(token) for token in profile.extras(options)]
    extras += [token for token in profile.late_extras if token not in extras]
    ids = _special_ids(built, [*roles.values(), *extras])
    known = {*ids, ""}  # chat templates rely on a token that is stated as empty
    names = options["model_input_names"]
    settings = Settings(
        tokenizer_class=class_name,
        model_type="Unigram" if isinstance(spec.model, Unigram) else type(spec.model).__name__,
        vocab_size=_vocab_size(spec),
        length=length(spec),
        added_tokens=[
            cast(AddedTokenFields, {"id": token.id, **token.stated()})
            for token in sorted(spec.added_tokens, key=lambda token: token.id)
        ],
        unflagged_tokens=unflagged,
        special_tokens={role: token for role, token in roles.items() if token in known},
        extra_special_tokens=[token for token in extras if token in known],
        special_ids=ids,
        model_max_length=_model_max_length(options),
        model_input_names=list(profile.model_input_names if names is None else names),
        padding_side=options["padding_side"] or profile.padding_side,
        truncation_side=options["truncation_side"] or "right",
        split_special_tokens=bool(options["split_special_tokens"]),
        clean_up_tokenization_spaces=bool(options["clean_up_tokenization_spaces"]),
        clean_up_applies=not isinstance(spec.model, BPE) or bool(options[_CLEAN_UP_BPE]),
        text_fixes=list(profile.text_fixes),
        chat_template=_chat_template(options["chat_template"]),
        sanitize_control_tokens=bool(options["sanitize_control_tokens"]),
        chat_control_tokens=options["chat_control_tokens"],
        target_overrides={},
        prompt_bounds=None,
        infilling_marker=None,
        groups_ids=False,
        rebuilt_parts=[],
        caveats=list(opened.caveats),
        refuses_unknown_ids=opened.refuses_unknown_ids,
        awaited_tokens=None,
        pad_is_free=pad_is_free,
        resets_flags=profile.adds_again is not None and not options.as_written,
    )
    settings = cast(Settings, {**settings, **profile.settings(built)})
    settings["pad_is_free"] &= not settings["groups_ids"]
    if not options["fix_mistral_regex"]:  # which depends on the number of tokens
        settings["awaited_tokens"] = sorted(built.missed)
    return settings


def finishing(settings: Settings) -> Finishing:
    pad_token = settings["special_tokens"].get("pad_token") if settings["groups_ids"] else None
    return Finishing(
        prompt_bounds=tuple(settings["prompt_bounds"] or ()),
        groups_ids=settings["groups_ids"],
        blank_id=None if pad_token is None else settings["special_ids"].get(pad_token),
        refuses_unknown_ids=settings["refuses_unknown_ids"],
        text_fixes=tuple(settings["text_fixes"]),
    )


def _special_ids(built: Built, tokens: list[str]) -> dict[str, int]:
    """A token that does not exist, such as "", has the id of unk; as written, it has none."""
    unk = built.options.roles.get("unk_token")
    unk_id = None if unk is None or built.options.as_written else built.find(content(unk))
    found = {token: built.find(token) for token in tokens}
    ids = {token: unk_id if token_id is None else token_id for token, token_id in found.items()}
    return {token: token_id for token, token_id in ids.items() if token_id is not None}


def length(spec: Spec) -> int:
    vocab = spec.model.vocab
    return _vocab_size(spec) + sum(token.content not in vocab for token in spec.added_tokens)


def _vocab_size(spec: Spec) -> int:
    return len(spec.model.pieces if isinstance(spec.model, Unigram) else spec.model.vocab)


def _model_max_length(options: Options) -> int:
    key = "model_max_length" if "model_max_length" in options.values else "max_len"
    limit = options[key]
    if limit is None or limit == math.inf:
        return NO_LIMIT
    if isinstance(limit, float) and not limit.is_integer():
        raise options.refusal(key, f"found {limit}; expected a whole number")
    return int(limit)


def _chat_template(stated: Any) -> str | dict[str, str] | None:
    if isinstance(stated, list):
        return {entry["name"]: entry["template"] for entry in stated}
    return cast(str | dict[str, str] | None, stated)
