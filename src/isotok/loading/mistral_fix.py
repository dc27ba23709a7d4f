"""`fix_mistral_regex`: the one config key with which `transformers` patches a file's pattern."""

from dataclasses import replace

from isotok.loading.options import Options
from isotok.loading.profiles.parts import regex
from isotok.loading.summary import length
from isotok.source import files
from isotok.spec import Spec
from isotok.spec import pre_tokenizers as pre

_MODEL_TYPES = (None, "mistral", "mistral3", "voxtral", "ministral", "pixtral")
_PATTERN = (
    r"[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+"
    r"|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*"
    r"|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)


def with_mistral_fix(spec: Spec, options: Options) -> Spec:
    stored = spec.pre_tokenizer
    if not options["fix_mistral_regex"] or stored is None or not _is_affected(spec, options):
        return spec
    if isinstance(stored, pre.Sequence):
        rest = stored.pretokenizers[1:]
    elif isinstance(stored, pre.Metaspace):
        rest = (pre.ByteLevel(add_prefix_space=False, use_regex=False),)
    else:
        rest = (stored,)
    return replace(
        spec, pre_tokenizer=pre.Sequence((pre.Split(regex(_PATTERN), "Isolated"), *rest))
    )


def _is_affected(spec: Spec, options: Options) -> bool:
    """A large vocabulary in a Mistral model that was saved before `transformers` 5.0.0."""
    model = options.configs.model
    version = model.get("transformers_version", "")
    is_prerelease = version.startswith("5.0.0") and version != "5.0.0"
    return (
        files.MODEL_CONFIG in options.configs.source.files
        and model.get("model_type") in _MODEL_TYPES
        and (is_prerelease or version.partition(".")[0] in ("", "2", "3", "4"))
        and length(spec) > 100_000
    )
