"""What differs between two tokenizers, A and B, part by part."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Any, TypeVar

from isotok.calls.arguments import NO_LIMIT
from isotok.loading.keys import CALL_SETTINGS
from isotok.parity.spelling import common_start, counted, described, literal, quoted, some
from isotok.parity.steps import steps
from isotok.parity.subject import Subject
from isotok.parity.witnesses import Pair, Witness
from isotok.reference import template
from isotok.source.plain import FLAGS
from isotok.spec.added_tokens import AddedToken
from isotok.spec.models import BPE, Unigram

K = TypeVar("K")

_SETTINGS = ("special_tokens", "extra_special_tokens", *CALL_SETTINGS)


@dataclass(frozen=True)
class Change:
    part: str
    details: list[str]
    witness: Witness | None = None


def changes(a: Subject, b: Subject) -> list[Change]:
    """Spellings that run alike, such as a Sequence of one step and that step, count as equal."""
    pair = Pair(a, b)
    return [*encoding_changes(pair), *_decoder(pair), *_settings(pair), *_chat_template(a, b)]


def encoding_changes(pair: Pair) -> Iterator[Change]:
    for part in ("normalizer", "pre_tokenizer"):
        if details := _step_details(pair, part):
            yield Change(part, details, pair.witness(part))
    yield from _model(pair)
    yield from _added_tokens(pair)
    yield from _template(pair)


def _sides(a: str, b: str) -> list[str]:
    return [f"A: {a}", f"B: {b}"]


def _step_details(pair: Pair, part: str) -> list[str]:
    a, b = ([step.component for step in steps(side.spec, part)] for side in (pair.a, pair.b))
    if a == b:
        return []
    lines = [", ".join(map(described, side)) or "none" for side in (a, b)]
    return _sides(*lines) if lines[0] != lines[1] else ["the Precompiled character maps differ"]


def _model(pair: Pair) -> Iterator[Change]:
    a, b = pair.a.spec.model, pair.b.spec.model
    if described(a) != described(b):
        yield Change("model", _sides(described(a), described(b)), pair.witness("model"))
    details, tokens = _compared(a.vocab, b.vocab, "token", "with another id")
    if details:
        yield Change("vocabulary", details, pair.witness("model", _texts(pair, tokens)))
    if isinstance(a, BPE) and isinstance(b, BPE) and a.merges != b.merges:
        yield from _merges(pair, a, b)
    if isinstance(a, Unigram) and isinstance(b, Unigram):
        shared = [token for token in a.vocab if token in b.vocab]
        scores = ({token: side.scores[side.vocab[token]] for token in shared} for side in (a, b))
        details, tokens = _compared(next(scores), next(scores), "token", "with another score")
        if details:
            yield Change("scores", details, pair.witness("model", _texts(pair, tokens)))


def _merges(pair: Pair, a: BPE, b: BPE) -> Iterator[Change]:
    """Ranks are counted among the shared merges, so that one insertion does not move them all."""
    listed = [[*zip(side.merges.left, side.merges.right, strict=True)] for side in (a, b)]
    shared = set(listed[0]).intersection(listed[1])

    def ranks(merges: list[tuple[str, str]]) -> dict[tuple[str, str], int]:
        kept = (merge for merge in merges if merge in shared)
        return dict.fromkeys(merges, -1) | {merge: rank for rank, merge in enumerate(kept)}

    details, merges = _compared(ranks(listed[0]), ranks(listed[1]), "merge", "in another order")
    if details:
        joined = [left + right.removeprefix(pair.a.prefix) for left, right in merges[:500]]
        contests = (
            left + after
            for left, right in merges[:30]
            for after in joined[:30]
            if after.startswith(right)
        )
        hints = _texts(pair, chain(joined, contests))
        yield Change("merges", details, pair.witness("model", hints))


def _compared(
    a: Mapping[K, Any], b: Mapping[K, Any], noun: str, otherwise: str
) -> tuple[list[str], list[K]]:
    """A line for each way in which two tables differ, and the keys concerned."""
    if a == b:
        return [], []
    groups = {
        "only in A": [key for key in a if key not in b],
        "only in B": [key for key in b if key not in a],
        otherwise: [key for key in a if key in b and a[key] != b[key]],
    }

    def named(key: Any) -> str:
        name = quoted(key) if isinstance(key, str) else " + ".join(map(quoted, key))
        return f"{name} ({a[key]} -> {b[key]})" if key in a and key in b else name

    lines = [
        f"{counted(len(keys), noun)} {how}: {some(keys, named)}"
        for how, keys in groups.items()
        if keys
    ]
    return lines, list(chain.from_iterable(groups.values()))


def _texts(pair: Pair, tokens: Iterable[str]) -> Iterator[str]:
    for token in tokens:
        for text in filter(None, (pair.a.text_of(token), pair.b.text_of(token))):
            yield from (text, "a" + text)


def _added_tokens(pair: Pair) -> Iterator[Change]:
    def fields(token: AddedToken) -> str:
        return " ".join([str(token.id), *(flag for flag in FLAGS if getattr(token, flag))])

    a, b = ({t.content: fields(t) for t in side.spec.added_tokens} for side in (pair.a, pair.b))
    details, contents = _compared(a, b, "token", "with another id or other flags")
    if details:
        hints = (text for c in contents for text in (c, f"a{c}a", f"a {c} a"))
        yield Change("added_tokens", details, pair.witness("added_tokens", hints))


def _template(pair: Pair) -> Iterator[Change]:
    details = []
    for name, texts in (("one text", 1), ("a pair", 2)):
        a, b = _layout(pair.a, texts), _layout(pair.b, texts)
        details += [f"{line}  (for {name})" for line in _sides(a, b) if a != b]
    if details:
        frames_differ = pair.a.framed([-1]) != pair.b.framed([-1])
        yield Change("template", details, pair.any_witness(["a", ""]) if frames_differ else None)


def _layout(subject: Subject, texts: int) -> str:
    def slot_text(slot: template.Slot) -> str:
        kind = f":{slot.type_id}" if slot.type_id else ""
        if isinstance(slot, template.SpecialSlot):
            return f"{quoted(slot.token)}={slot.id}{kind}"
        spares = any(trim.spare_at_zero for trim in slot.trims)
        trims = f" (offsets trimmed{', but not at the start' if spares else ''})"
        return f"${'AB'[slot.side]}{kind}{trims if slot.trims else ''}"

    try:
        layout = template.lower(subject.spec.post_processor, True, (False,) * texts)
    except ValueError as error:
        return str(error)
    return " ".join(map(slot_text, layout.slots))


def _decoder(pair: Pair) -> Iterator[Change]:
    if details := _step_details(pair, "decoder"):
        yield Change("decoder", details, pair.decoding_witness())


def _settings(pair: Pair) -> Iterator[Change]:
    a, b = _stated(pair.a), _stated(pair.b)
    for key in _SETTINGS:
        if a[key] != b[key]:
            witness = None
            if key == "split_special_tokens":
                witness = pair.any_witness(pair.a.tok.all_special_tokens)
            elif key == "clean_up_tokenization_spaces":
                witness = pair.decoding_witness()
            yield Change(key, _sides(literal(a[key]), literal(b[key])), witness)


def _stated(subject: Subject) -> dict[str, Any]:
    limit = subject.settings["model_max_length"]
    return {**subject.settings, "model_max_length": limit if limit <= NO_LIMIT else None}


def _chat_template(a: Subject, b: Subject) -> Iterator[Change]:
    templates = [side.settings["chat_template"] for side in (a, b)]
    if templates[0] != templates[1]:
        texts = [each if isinstance(each, str) else literal(each) for each in templates]
        start = max(0, common_start(*texts) - 20)
        excerpts = [
            "none" if each is None else f"from character {start}: {quoted(text[start:][:80])}"
            for each, text in zip(templates, texts, strict=True)
        ]
        yield Change("chat_template", _sides(*excerpts))
