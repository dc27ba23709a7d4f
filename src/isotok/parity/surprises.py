"""What a supported tokenizer does that its users do not expect."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from isotok.calls.arguments import NO_LIMIT
from isotok.errors import SpecError
from isotok.loading.config import read_configs
from isotok.loading.tokens import content
from isotok.parity.cases.models import LONGEST_LIMIT, every_byte, longer_than
from isotok.parity.changes import encoding_changes
from isotok.parity.spelling import counted, quoted, some, token_line
from isotok.parity.subject import Subject
from isotok.parity.witnesses import Pair
from isotok.reference.models.base import byte_length
from isotok.reference.models.bpe import BPE
from isotok.reference.template import SpecialSlot
from isotok.source import Source, files
from isotok.spec.documents import parse_json
from isotok.tokenizer import from_source, runtime_of

_SENTENCE_CONFIG = "sentence_bert_config.json"
_SPARE_POSITIONS = 2  # RoBERTa and its kin count positions from 2


@dataclass(frozen=True)
class Surprise:
    kind: str
    summary: str
    witness: str | None = None
    evidence: dict[str, str] = field(default_factory=dict)  # what the witness gives, by whom


def surprises(subject: Subject) -> list[Surprise]:
    searches = (
        _rebuilt,
        _dropout,
        _lost_text,
        _stored_lengths,
        _conflicting_limits,
        _renumbered,
        _control_tokens,
    )
    return [surprise for search in searches for surprise in search(subject)]


def _line(subject: Subject, text: str, **options: Any) -> str:
    try:
        ids = subject.tok.encode(text, **options)
    except ValueError as error:
        return str(error)
    return token_line(ids, subject.tokens(ids))


def _rebuilt(subject: Subject) -> Iterator[Surprise]:
    if subject.source.as_written or files.TOKENIZER not in subject.source.files:
        return
    try:
        written = Subject(from_source(Source.file(subject.file), runtime_of(subject.tok).choice))
    except SpecError as error:
        yield Surprise("file-disagrees", f"the file alone, without its class, is refused: {error}")
        return
    for change in encoding_changes(Pair(written, subject)):
        if witness := change.witness:
            summary = (
                f"transformers ({subject.settings['tokenizer_class']}) and the file as written "
                f"disagree in the {change.part.replace('_', ' ')}; isotok follows transformers "
                "unless told --as-written"
            )
            evidence = dict(zip(("file", "transformers"), witness.lines, strict=True))
            yield Surprise("file-disagrees", summary, witness.text, evidence)


def _dropout(subject: Subject) -> Iterator[Surprise]:
    if subject.is_random:
        yield Surprise("dropout", "BPE dropout is on, so a text's ids change from call to call")


def _lost_text(subject: Subject) -> Iterator[Surprise]:
    chars = list(dict.fromkeys(every_byte().values()))
    if failing := [char for char in chars if subject.ids(char) is None]:
        summary = "a character outside the vocabulary is an error, as there is no usable unk token"
        yield Surprise("no-unk", summary, failing[0], {"gives": _line(subject, failing[0])})
    elif dropped := [char for char in chars if _drops(subject, char)]:
        summary = "bytes that the vocabulary lacks are dropped without a trace, as in "
        summary += some(dropped, lambda char: f"U+{ord(char):04X}")
        text = f"a{dropped[0]}b"
        yield Surprise("dropped-bytes", summary, text, {"gives": _line(subject, text)})


def _drops(subject: Subject, text: str) -> bool:
    pipeline = subject.pipeline
    if not isinstance(model := pipeline.model, BPE):
        return False
    pieces = pipeline.pieces(text)
    return any(
        sum(entry.stop - entry.start for entry in model.tokenize(piece.text))
        < byte_length(piece.text)
        for piece in pieces
        if piece.added_id is None
    )


def _stored_lengths(subject: Subject) -> Iterator[Surprise]:
    who = "the tokenizers library and many ports apply it, transformers and isotok only when asked"
    if truncation := subject.stored.truncation:
        limit = truncation["max_length"]
        text = longer_than(subject, limit) if limit <= LONGEST_LIMIT else None
        count = len(subject.ids(text) or ()) if text else 0
        summary = f"the file stores truncation to {limit:,} tokens; {who}"
        shown = (text, {"gives": counted(count, "token")}) if count > limit else (None, {})
        yield Surprise("stored-truncation", summary, *shown)
    if padding := subject.stored.padding:
        strategy = padding["strategy"]
        fixed = strategy["Fixed"] if isinstance(strategy, dict) else 0
        target = f"{fixed:,} tokens" if fixed else "the longest text of a batch"
        summary = f"the file stores padding to {target}; {who}"
        is_shown = fixed > len(subject.ids("a") or ())
        shown = ("a", {"gives": _line(subject, "a")}) if is_shown else (None, {})
        yield Surprise("stored-padding", summary, *shown)


def _conflicting_limits(subject: Subject) -> Iterator[Surprise]:
    model_config = _document_beside(subject, files.MODEL_CONFIG)
    positions = model_config.get("max_position_embeddings", model_config.get("n_positions"))
    stated = {
        "model_max_length": subject.tok.model_max_length,
        "the stored truncation": (subject.stored.truncation or {}).get("max_length"),
        f"max_seq_length in {_SENTENCE_CONFIG}": (
            _document_beside(subject, _SENTENCE_CONFIG).get("max_seq_length")
        ),
    }
    limits = {name: n for name, n in stated.items() if type(n) is int and 0 < n <= NO_LIMIT}
    if type(positions) is int and positions > 0:
        if positions - _SPARE_POSITIONS not in limits.values():
            limits[f"the number of positions in {files.MODEL_CONFIG}"] = positions
        if "model_max_length" not in limits:
            summary = f"the model has {positions:,} positions, but there is no model_max_length"
            yield Surprise("conflicting-limits", f"{summary}, so truncation=True cuts nothing")
    if len(set(limits.values())) > 1:
        listed = ", ".join(f"{name} is {limit:,}" for name, limit in limits.items())
        least = min(limits.values())
        text = longer_than(subject, least) if least <= LONGEST_LIMIT else None
        yield Surprise("conflicting-limits", f"the length limits differ: {listed}", text)


def _document_beside(subject: Subject, name: str) -> dict[str, Any]:
    """A file of the model's folder. One that loading ignores cannot make the check fail."""
    path = os.path.join(os.path.dirname(subject.file), name)
    if os.path.isfile(subject.source.name) or not os.path.isfile(path):
        return {}
    try:
        document = parse_json(files.read(path), path)
    except SpecError:
        return {}
    return document if isinstance(document, dict) else {}


def _renumbered(subject: Subject) -> Iterator[Surprise]:
    configs = read_configs(subject.source)
    listed = configs.tokenizer.get("added_tokens_decoder") or {}
    claims = {
        files.TOKENIZER: [
            (token.content, token.id) for token in subject.stored.stated_added_tokens
        ],
        files.CONFIG: [(content(token), int(id)) for id, token in listed.items()],
        files.ADDED_TOKENS: list(configs.added_tokens.items()),
        "the template": [
            (slot.token, slot.id) for slot in subject.layout.slots if isinstance(slot, SpecialSlot)
        ],
    }
    actual = subject.tok.get_vocab()
    for where, stated in claims.items():
        if moved := [(token, id) for token, id in stated if actual.get(token, id) != id]:
            moves = [f"{quoted(token)} is {actual[token]}, not {id}" for token, id in moved]
            summary = f"ids stated in {where} are not those that a text gets: {some(moves, most=3)}"
            text = moved[0][0]
            yield Surprise("renumbered", summary, text, {"gives": _line(subject, text)})


def _control_tokens(subject: Subject) -> Iterator[Surprise]:
    def is_spelled(text: str, id: int) -> bool:
        return (subject.ids(text) or []).count(id) > subject.framed([]).count(id)

    special = [token for token in subject.spec.added_tokens if token.id in subject.control_ids]
    spelled = [token for token in special if is_spelled(token.content, token.id)]
    if spelled:
        ends = (subject.tok.eos_token, subject.tok.sep_token)
        text = next((token for token in spelled if token.content in ends), spelled[0]).content
        summary = (
            f"text can spell {counted(len(spelled), 'control token')}; encode text that you do not "
            "trust with literal=True or --literal"
        )
        evidence = {"gives": _line(subject, text), "literal": _line(subject, text, literal=True)}
        yield Surprise("control-tokens", summary, text, evidence)
