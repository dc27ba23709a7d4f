"""The pipelines that classes build around a BPE model."""

from dataclasses import replace

from isotok.loading.options import Options
from isotok.loading.profiles.models import bpe
from isotok.loading.profiles.parts import (
    SPACE,
    character_map,
    in_turn,
    lowercase,
    regex,
    squeeze_spaces,
    text,
)
from isotok.loading.registry import registry
from isotok.spec import Spec, decoders, normalizers
from isotok.spec import pre_tokenizers as pre
from isotok.spec.models import BPE, Merges

_QWEN = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?%s+|\p{N}| ?[^\s%s\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
)
_CLIP = (
    r"<\|startoftext\|>|<\|endoftext\|>|'s|'t|'re|'ve|'m|'ll|'d|[\p{L}]+|[\p{N}]|[^\s\p{L}\p{N}]+"
)
# Meant as a regular expression, but the class passes it as a literal.
_NOUGAT = r"""[\(\)\[\]\{\}]|([!\"#\$%\&'\*\+,\-\./:;<=>\?\\\^_`\|\~])\1*"""

_BYTES_TO_TEXT = (decoders.ByteFallback(), decoders.Fuse())
_RESTORE_SPACES = (decoders.Replace(text(SPACE), " "), *_BYTES_TO_TEXT)
_STRIP_FIRST_SPACE = decoders.Strip(" ", start=1, stop=0)


def gpt2(file: Spec, options: Options) -> Spec:
    return Spec(
        bpe(file, options),
        pre_tokenizer=pre.ByteLevel(bool(options["add_prefix_space"])),
        decoder=decoders.ByteLevel(),
    )


def gpt_neox(file: Spec, options: Options) -> Spec:
    return replace(gpt2(file, options), normalizer=normalizers.NFC())


def cohere(file: Spec, options: Options) -> Spec:
    steps = pre.Digits(individual_digits=True), pre.ByteLevel(bool(options["add_prefix_space"]))
    return replace(gpt_neox(file, options), pre_tokenizer=pre.Sequence(steps))


def qwen2(file: Spec, options: Options, pattern: str = _QWEN % (r"\p{L}", r"\p{L}")) -> Spec:
    steps = (
        pre.Split(regex(pattern), "Isolated"),
        pre.ByteLevel(bool(options["add_prefix_space"]), use_regex=False),
    )
    return replace(gpt_neox(file, options), pre_tokenizer=pre.Sequence(steps))


def qwen3_5(file: Spec, options: Options) -> Spec:
    return qwen2(file, options, _QWEN % (r"[\p{L}\p{M}]", r"\p{L}\p{M}"))


def nougat(file: Spec, options: Options) -> Spec:
    steps = (
        pre.Split(text("SPL1T-TH1S-Pl3A5E"), "Removed"),
        pre.Digits(individual_digits=True),
        pre.Split(text(_NOUGAT), "Isolated"),
        pre.Split(text("\n"), "Isolated"),
        pre.ByteLevel(add_prefix_space=False),
    )
    spec = gpt2(file, options)
    return replace(spec, normalizer=normalizers.NFKC(), pre_tokenizer=pre.Sequence(steps))


def clip(file: Spec, options: Options) -> Spec:
    one_space = normalizers.Replace(regex(r"\s+"), " ")
    steps = pre.Split(regex(_CLIP), "Removed", invert=True), pre.ByteLevel(add_prefix_space=False)
    return Spec(
        bpe(file, options, unk_token=options.token("unk_token"), end_of_word_suffix="</w>"),
        normalizer=in_turn(normalizers.NFC(), one_space, normalizers.Lowercase()),
        pre_tokenizer=pre.Sequence(steps),
        decoder=decoders.ByteLevel(),
    )


def openai_gpt(file: Spec, options: Options, lower: bool = True) -> Spec:
    return Spec(
        bpe(file, options, unk_token=options.token("unk_token"), end_of_word_suffix="</w>"),
        normalizer=normalizers.BertNormalizer(True, True, lowercase=lower),
        pre_tokenizer=pre.BertPreTokenizer(),
        decoder=decoders.BPEDecoder("</w>"),
    )


def herbert(file: Spec, options: Options) -> Spec:
    return openai_gpt(file, options, lower=False)


def _with_byte_fallback(file: Spec, options: Options, has_unk: bool) -> BPE:
    unk = options.token("unk_token") if has_unk else None
    return bpe(file, options, unk_token=unk, fuse_unk=True, byte_fallback=True)


def llama(file: Spec, options: Options) -> Spec:
    prefixed = options["add_prefix_space"] is not False
    scheme: pre.PrependScheme = "always" if options["legacy"] else "first"
    return Spec(
        _with_byte_fallback(file, options, has_unk=False),
        pre_tokenizer=pre.Metaspace(SPACE, scheme if prefixed else "never", split=False),
        decoder=decoders.Sequence(_RESTORE_SPACES + (_STRIP_FIRST_SPACE,) * prefixed),
    )


def code_llama(file: Spec, options: Options) -> Spec:
    prefixed = options["add_prefix_space"] is not False
    return Spec(
        _with_byte_fallback(file, options, has_unk=True),
        pre_tokenizer=pre.Metaspace(SPACE, "first" if prefixed else "never", split=False),
        decoder=decoders.Sequence((*_RESTORE_SPACES, _STRIP_FIRST_SPACE)),
    )


def ergo(file: Spec, options: Options) -> Spec:
    return Spec(
        _with_byte_fallback(file, options, has_unk=True),
        normalizer=normalizers.Replace(text(" "), SPACE),
        decoder=decoders.Sequence(_RESTORE_SPACES),
    )


def gemma(file: Spec, options: Options) -> Spec:
    return replace(ergo(file, options), pre_tokenizer=pre.Split(text(" "), "MergedWithPrevious"))


def siglip2(file: Spec, options: Options) -> Spec:
    spec = gemma(file, options)
    return replace(spec, normalizer=in_turn(normalizers.Lowercase(), spec.normalizer))


def tipsv2(file: Spec, options: Options) -> Spec:
    return Spec(
        _with_byte_fallback(file, options, has_unk=False),
        normalizer=in_turn(lowercase(options), character_map(file)),
        pre_tokenizer=pre.Sequence((pre.WhitespaceSplit(), pre.Metaspace(SPACE))),
        decoder=decoders.Sequence((decoders.Metaspace(SPACE), *_BYTES_TO_TEXT)),
    )


def nllb(file: Spec, options: Options) -> Spec:
    mapping = character_map(file)
    return Spec(
        bpe(file, options, unk_token=options.token("unk_token"), fuse_unk=True),
        normalizer=mapping and in_turn(mapping, squeeze_spaces()),
        pre_tokenizer=pre.Metaspace(SPACE),
        decoder=decoders.Metaspace(SPACE),
    )


def esmc(file: Spec, options: Options) -> Spec:
    """The class has its own vocabulary of amino acids."""
    vocab = {token: index for index, token in enumerate(registry()["esmc_vocabulary"])}
    return Spec(BPE(vocab, Merges([], []), unk_token=options.token("unk_token")))
