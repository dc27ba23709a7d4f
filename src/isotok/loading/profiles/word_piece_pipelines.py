"""The pipelines that classes build around a WordPiece model."""

from dataclasses import replace

from isotok.loading.options import Options
from isotok.loading.profiles.models import word_piece
from isotok.spec import Spec, decoders, normalizers, pre_tokenizers


def bert(file: Spec, options: Options, clean_text: bool = True) -> Spec:
    return Spec(
        word_piece(file, options),
        normalizer=normalizers.BertNormalizer(
            clean_text=clean_text,
            handle_chinese_chars=bool(options["tokenize_chinese_chars"]),
            lowercase=bool(options["do_lower_case"]),
            strip_accents=options["strip_accents"],
        ),
        pre_tokenizer=pre_tokenizers.BertPreTokenizer(),
        decoder=decoders.WordPiece("##", cleanup=True),
    )


def dpr(file: Spec, options: Options) -> Spec:
    """These classes take `do_lower_case` and never pass it on."""
    return bert(file, replace(options, values=options.values | {"do_lower_case": True}))


def funnel(file: Spec, options: Options) -> Spec:
    spec = bert(file, options, bool(options["clean_text"]))
    return replace(spec, decoder=decoders.WordPiece(options["wordpieces_prefix"], cleanup=True))
