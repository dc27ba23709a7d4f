"""Write a Spec as a tokenizer.json of version 1.0, for `tokenizers` to load unchanged."""

import base64
import json
from dataclasses import asdict, fields
from operator import itemgetter
from typing import Any

from isotok.spec import Spec, decoders, pre_tokenizers, processors
from isotok.spec.models import BPE, Model, Unigram
from isotok.spec.patterns import Pattern
from isotok.spec.scores import literal_for, read_scores

# The format requires these keys of all three ByteLevel components, also where they do nothing.
_BYTE_LEVEL = {"add_prefix_space": True, "trim_offsets": True, "use_regex": True}


def write_tokenizer(spec: Spec) -> bytes:
    """The file's bytes: the pipeline indented for reading, the model's tables an entry a line."""
    model, tables = _model(spec.model)
    document = {
        "version": "1.0",
        "truncation": None,
        "padding": None,
        "added_tokens": [asdict(token) for token in spec.added_tokens],
        "normalizer": _value(spec.normalizer),
        "pre_tokenizer": _value(spec.pre_tokenizer),
        "post_processor": _value(spec.post_processor),
        "decoder": _value(spec.decoder),
        "model": model,
    }
    end = "\n  }\n}"  # of the model and the document; the tables go before it
    head = json.dumps(document, ensure_ascii=False, indent=2).removesuffix(end)
    return (",\n".join([head, *tables]) + end + "\n").encode()


def write_decoder(spec: Spec) -> bytes:
    return json.dumps(_value(spec.decoder)).encode()


def _value(value: Any) -> Any:
    match value:
        case None | str() | int() | float():
            return value
        case tuple():
            return [_value(item) for item in value]
        case bytes():
            return base64.b64encode(value).decode()
        case Pattern():
            return {"Regex" if value.is_regex else "String": value.source}
        case processors.TemplateProcessing():
            return _template(value)
        case pre_tokenizers.ByteLevel() | processors.ByteLevel() | decoders.ByteLevel():
            return {"type": "ByteLevel"} | _BYTE_LEVEL | asdict(value)
    return _component(value)


def _component(node: Any, without: tuple[str, ...] = ()) -> dict[str, Any]:
    names = [field.name for field in fields(node) if field.name not in without]
    return {"type": type(node).__name__} | {name: _value(getattr(node, name)) for name in names}


def _template(processor: processors.TemplateProcessing) -> dict[str, Any]:
    specials: dict[str, Any] = {}

    def entry(piece: processors.Text | processors.SpecialToken) -> dict[str, Any]:
        if isinstance(piece, processors.Text):
            return {"Sequence": asdict(piece)}
        name, meaning = piece.id, {"ids": piece.ids, "tokens": piece.tokens}
        while specials.setdefault(name, {"id": name} | meaning) != {"id": name} | meaning:
            name += "'"  # the name is taken by other ids
        return {"SpecialToken": {"id": name, "type_id": piece.type_id}}

    return {
        "type": "TemplateProcessing",
        "single": [entry(piece) for piece in processor.single],
        "pair": [entry(piece) for piece in processor.pair],
        "special_tokens": specials,
    }


def _model(model: Model) -> tuple[dict[str, Any], list[str]]:
    """The model's options, and its tables as text: `json` cannot be told how to spell a score."""
    options = _component(model, without=("vocab", "merges", "pieces", "scores", "literals"))
    quoted = json.JSONEncoder(ensure_ascii=False).encode
    if isinstance(model, Unigram):
        entries = zip(map(quoted, model.pieces), _literals(model), strict=True)
        return options, [_table("vocab", "[]", [f"[{piece}, {score}]" for piece, score in entries])]
    by_id = sorted(model.vocab.items(), key=itemgetter(1))
    tables = [_table("vocab", "{}", [f"{quoted(token)}: {number}" for token, number in by_id])]
    if isinstance(model, BPE):
        for key in ("dropout", "continuing_subword_prefix", "end_of_word_suffix"):
            options[key] = options[key] or None
        pairs = zip(map(quoted, model.merges.left), map(quoted, model.merges.right), strict=True)
        tables.append(_table("merges", "[]", [f"[{left}, {right}]" for left, right in pairs]))
    return options, tables


def _table(key: str, brackets: str, entries: list[str]) -> str:
    lines = ",".join(f"\n      {entry}" for entry in entries)
    return f'    "{key}": {brackets[0]}{lines}\n    {brackets[1]}'


def _literals(model: Unigram) -> list[str]:
    """The file's own spelling of a score stays wherever it still reads as that score."""
    literals = model.literals
    if len(literals) != len(model.scores):
        literals = [repr(float(score)) for score in model.scores]
    return [
        literal if reading == score else literal_for(float(score))
        for literal, reading, score in zip(
            literals, read_scores(literals), model.scores, strict=True
        )
    ]
