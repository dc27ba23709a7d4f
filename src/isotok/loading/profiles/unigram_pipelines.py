"""The pipelines that classes build around a Unigram model."""

from isotok.loading.options import Options
from isotok.loading.profiles.models import mismatch, stored_unigram, unigram, unscored_unk_id
from isotok.loading.profiles.parts import (
    SPACE,
    character_map,
    in_turn,
    lowercase,
    prepend_scheme,
    regex,
    squeeze_spaces,
    text,
)
from isotok.loading.registry import registry
from isotok.spec import Spec, decoders, normalizers
from isotok.spec import pre_tokenizers as pre
from isotok.spec.models import Unigram
from isotok.spec.normalizers import Normalizer

_WORDS = pre.WhitespaceSplit()
_STRIP_RIGHT = normalizers.Strip(strip_left=False, strip_right=True)
_QUOTES = normalizers.Replace(text("``"), '"'), normalizers.Replace(text("''"), '"')
_NO_ACCENTS = normalizers.NFKD(), normalizers.StripAccents()
_WITHOUT_MAP = normalizers.Replace(regex(r"\s{2,}|[\n\r\t]"), " "), normalizers.NFC(), _STRIP_RIGHT


def _metaspace(
    model: Unigram,
    normalizer: Normalizer | None,
    scheme: pre.PrependScheme = "always",
    after: pre.PreTokenizer | None = None,
) -> Spec:
    """Every one of these classes ends its pre-tokenizer with Metaspace, and decodes with it."""
    last = pre.Metaspace(SPACE, scheme)
    return Spec(
        model,
        normalizer=normalizer,
        pre_tokenizer=pre.Sequence((after, last)) if after else last,
        decoder=decoders.Metaspace(SPACE, scheme),
    )


def _folding(file: Spec, options: Options, keep_accents: bool) -> tuple[Normalizer | None, ...]:
    return *(() if keep_accents else _NO_ACCENTS), lowercase(options), character_map(file)


def _tidying(file: Spec, squeezed: str) -> tuple[Normalizer, ...]:
    mapping = character_map(file)
    return (mapping, _STRIP_RIGHT, squeeze_spaces(squeezed)) if mapping else _WITHOUT_MAP


def t5(file: Spec, options: Options, unk_id: int = 2) -> Spec:
    return _metaspace(unigram(file, options, unk_id), character_map(file), after=_WORDS)


def xlm_roberta(file: Spec, options: Options, unk_id: int = 3) -> Spec:
    model = unigram(file, options, unk_id)
    return _metaspace(model, character_map(file), prepend_scheme(options), _WORDS)


def camembert(file: Spec, options: Options) -> Spec:
    pieces, unk = stored_unigram(file, options).pieces, options.token("unk_token")
    return xlm_roberta(file, options, pieces.index(unk) if unk in pieces else 0)


def albert(file: Spec, options: Options) -> Spec:
    normalizer = in_turn(*_QUOTES, *_folding(file, options, options["keep_accents"]))
    return _metaspace(unigram(file, options, 1), normalizer, prepend_scheme(options), _WORDS)


def xlnet(file: Spec, options: Options) -> Spec:
    normalizer = in_turn(*_QUOTES, *_folding(file, options, keep_accents=False))
    return _metaspace(unigram(file, options, options["unk_id"] or 0), normalizer, after=_WORDS)


def rembert(file: Spec, options: Options) -> Spec:
    folding = _folding(file, options, options["keep_accents"])
    normalizer = in_turn(*_QUOTES, squeeze_spaces(), *folding)
    return _metaspace(unigram(file, options, 2), normalizer, prepend_scheme(options))


def deberta_v2(file: Spec, options: Options) -> Spec:
    found = unscored_unk_id(file, options)
    return _metaspace(
        unigram(file, options, options["unk_id"] if found is None else found),
        in_turn(lowercase(options), *_tidying(file, " ")),
        "always" if options["add_prefix_space"] else "first",
        pre.Punctuation() if options["split_by_punct"] else None,
    )


def barthez(file: Spec, options: Options) -> Spec:
    normalizer = in_turn(*_tidying(file, SPACE))
    return _metaspace(unigram(file, options, 3), normalizer, prepend_scheme(options))


def big_bird(file: Spec, options: Options) -> Spec:
    found = unscored_unk_id(file, options)
    normalizer = in_turn(normalizers.Replace(regex(r" +\z"), ""), squeeze_spaces(SPACE))
    model = unigram(file, options, 100 if found is None else found)
    return _metaspace(model, normalizer, prepend_scheme(options))


def mbart(file: Spec, options: Options) -> Spec:
    normalizer = in_turn(character_map(file), _STRIP_RIGHT, squeeze_spaces(SPACE))
    return _metaspace(unigram(file, options, 3), normalizer, after=_WORDS)


def mbart50(file: Spec, options: Options) -> Spec:
    model = unigram(file, options, 3)
    if not any(code in model.vocab for code in registry()["mbart50_languages"]):
        problem = "there are no language codes, so this tokenizer class would renumber the pieces"
        raise mismatch(options, "/model/vocab", problem)
    return _metaspace(model, in_turn(character_map(file), _STRIP_RIGHT, squeeze_spaces()))


def pegasus(file: Spec, options: Options) -> Spec:
    unk_id = unscored_unk_id(file, options, start=1)
    if unk_id is None:
        problem = f"this tokenizer class needs the entry [{options.token('unk_token')!r}, 0.0]"
        raise mismatch(options, "/model/vocab", problem)
    first = character_map(file) or normalizers.Replace(regex(r"\n"), " ")
    return _metaspace(unigram(file, options, unk_id), in_turn(first, squeeze_spaces()))


def xglm(file: Spec, options: Options) -> Spec:
    normalizer = in_turn(character_map(file), squeeze_spaces())
    return _metaspace(unigram(file, options, 3), normalizer, prepend_scheme(options))
