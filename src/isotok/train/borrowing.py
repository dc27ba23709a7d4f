"""Take all but the vocabulary from an existing byte-level tokenizer."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from isotok.loading.rules import load
from isotok.source import Source
from isotok.spec import Spec, decoders, pre_tokenizers, processors
from isotok.spec.added_tokens import AddedToken
from isotok.spec.byte_pairs import model_of_pairs
from isotok.spec.models import BPE
from isotok.spec.processors import PostProcessor

_KEPT_SETTINGS = (
    *("model_max_length", "model_input_names", "padding_side", "truncation_side"),
    *("split_special_tokens", "chat_template"),
)


def outline_of(source: Source) -> tuple[Spec, dict[str, Any]]:
    """The tokenizer without merges, its special tokens yet to be numbered, and its config."""
    loaded = load(source)
    spec, settings = loaded.spec, loaded.settings
    if not _is_byte_level(spec):
        raise ValueError(
            f"cannot train like {source.name or 'this tokenizer'}: that needs a BPE model with no "
            "word prefix or suffix, one ByteLevel pre-tokenizer and a ByteLevel decoder"
        )
    roles = {role: token for role, token in settings["special_tokens"].items() if token}
    named = [*roles.values(), *_template_tokens(spec.post_processor)]
    in_order = sorted(spec.added_tokens, key=lambda token: token.id)
    tokens = {t.content: t for t in in_order if t.special or t.content in named}
    for content in named:
        tokens.setdefault(content, AddedToken(0, content, special=True))
    config = {key: value for key, value in settings.items() if key in _KEPT_SETTINGS}
    outline = replace(spec, model=model_of_pairs([]), added_tokens=tuple(tokens.values()))
    return outline, config | roles


def with_ids(node: PostProcessor | None, ids: Mapping[str, int]) -> PostProcessor | None:
    return node and _with_ids(node, ids)


def _with_ids(node: PostProcessor, ids: Mapping[str, int]) -> PostProcessor:
    def template(pieces: processors.Template) -> processors.Template:
        return tuple(
            replace(piece, ids=tuple(ids[token] for token in piece.tokens))
            if isinstance(piece, processors.SpecialToken)
            else piece
            for piece in pieces
        )

    match node:
        case processors.TemplateProcessing(single, pair):
            return processors.TemplateProcessing(template(single), template(pair))
        case processors.BertProcessing() | processors.RobertaProcessing():
            cls, sep = node.cls[0], node.sep[0]
            return replace(node, cls=(cls, ids[cls]), sep=(sep, ids[sep]))
        case processors.Sequence(inner):
            return processors.Sequence(tuple(_with_ids(item, ids) for item in inner))
    return node


def _template_tokens(node: PostProcessor | None) -> Iterator[str]:
    match node:
        case processors.TemplateProcessing(single, pair):
            for piece in (*single, *pair):
                if isinstance(piece, processors.SpecialToken):
                    yield from piece.tokens
        case processors.BertProcessing() | processors.RobertaProcessing():
            yield from (node.cls[0], node.sep[0])
        case processors.Sequence(inner):
            for item in inner:
                yield from _template_tokens(item)


def _is_byte_level(spec: Spec) -> bool:
    kinds = [type(stage) for stage in _stages(spec.pre_tokenizer)]
    decoder = spec.decoder
    return (
        isinstance(spec.model, BPE)
        and not (spec.model.continuing_subword_prefix or spec.model.end_of_word_suffix)
        and kinds.count(pre_tokenizers.ByteLevel) == 1
        and pre_tokenizers.Metaspace not in kinds
        and decoders.ByteLevel()
        in (decoder.decoders if isinstance(decoder, decoders.Sequence) else [decoder])
    )


def _stages(node: pre_tokenizers.PreTokenizer | None) -> Iterator[object]:
    if isinstance(node, pre_tokenizers.Sequence):
        for item in node.pretokenizers:
            yield from _stages(item)
    else:
        yield node
