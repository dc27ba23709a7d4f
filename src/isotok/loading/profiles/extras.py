"""The special tokens without a role that classes bring along."""

from collections.abc import Callable, Sequence

from isotok.loading.options import EXTRAS, OLD_EXTRAS, Options
from isotok.loading.profiles.profile import stated_extras
from isotok.loading.registry import registry
from isotok.loading.tokens import Stated, content

INFILLING = {
    "prefix_token": "▁<PRE>",
    "middle_token": "▁<MID>",
    "suffix_token": "▁<SUF>",
    "eot_token": "▁<EOT>",
    "fill_token": "<FILL_ME>",
}


def _given(options: Options) -> list[Stated]:
    return options[OLD_EXTRAS] or []


def by_default(*tokens: str) -> Callable[[Options], Sequence[Stated]]:
    return lambda options: stated_extras(options, tokens if options[OLD_EXTRAS] is None else ())


def after_given(*tokens: str) -> Callable[[Options], Sequence[Stated]]:
    return lambda options: stated_extras(options, [*_given(options), *tokens])


def sentinels(options: Options) -> Sequence[Stated]:
    given = _given(options)
    if any("<extra_id_" in content(token) for token in given):
        return stated_extras(options)
    numbered = [f"<extra_id_{number}>" for number in range(options["extra_ids"])]
    return stated_extras(options, [*given, *numbered])


def code_llama(options: Options) -> Sequence[Stated]:
    markers = [options[role] for role in INFILLING if options[role] is not None]
    return stated_extras(options, _given(options) + markers)


def mbart(options: Options) -> Sequence[Stated]:
    codes = registry()["mbart_languages"]
    return stated_extras(
        options, codes + [token for token in _given(options) if token not in codes]
    )


def nllb(options: Options) -> Sequence[Stated]:
    choices = options[EXTRAS], options[OLD_EXTRAS], registry()["nllb_languages"]
    tokens: Sequence[Stated] = next(choice for choice in choices if choice is not None)
    return tokens


def pegasus(options: Options) -> Sequence[Stated]:
    if EXTRAS in options.values:
        return stated_extras(options)
    mask = options["mask_token_sent"]
    masks = [] if mask is None or mask in _given(options) else [mask]
    return masks + [f"<unk_{number}>" for number in range(2, options["offset"])]
