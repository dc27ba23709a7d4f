"""Name the stage at which a port most likely went wrong, from its answer and the right one."""

from functools import partial
from itertools import accumulate

from isotok.parity.mistakes import Cause
from isotok.parity.ports import Refusal
from isotok.parity.spelling import common_start
from isotok.parity.steps import steps
from isotok.parity.subject import Place, Subject
from isotok.reference.normalizers import normalize
from isotok.reference.pieces import Piece
from isotok.reference.template import SpecialSlot
from isotok.source import files
from isotok.spec.models import unk_id


def of_the_row(
    subject: Subject, expected: list[int], got: list[int] | Refusal, longest: int
) -> Cause | None:
    """A cause outside the text's own tokens, if any. No answer has more than `longest` ids."""
    if isinstance(got, Refusal):
        return Cause("it fails")
    if None in subject.tokens(got) and None not in subject.tokens(expected):
        return Cause("it gives ids that no token has", subject.place("/model/vocab"))
    pad = (subject.stored.padding or {}).get("pad_id", subject.tok.pad_token_id)
    padding = [pad] * (len(got) - len(expected))
    if padding and got in (expected + padding, padding + expected):
        place = Place(subject.file, "/padding") if subject.stored.padding else None
        return Cause("it pads, though nobody asked", place)
    wanted, inner = _inside_template(subject, expected), _inside_template(subject, got)
    if inner is None or (wanted is not None and _only_wraps(subject, wanted, inner)):
        return Cause("the tokens around the text differ", subject.place("/post_processor"))
    is_part = wanted and inner in (wanted[: len(inner)], wanted[-len(inner) :])
    return _truncation(subject, len(got)) if is_part and len(got) == longest else None


def of_the_text(subject: Subject, text: str, expected: list[int], got: list[int]) -> Cause:
    at = common_start(expected, got)
    wanted, given = _differing_parts(expected[at:], got[at:])
    unk = unk_id(subject.spec.model)
    if (subject.added_ids - {unk}) & (set(wanted) ^ set(given)):
        return Cause("it finds other added tokens", subject.place("/added_tokens"))
    if _spelling(subject, wanted) == _spelling(subject, given):
        if _crosses_a_cut(subject, text, got) or _may_be_cut(subject, wanted):
            return Cause("it cuts the text elsewhere", subject.place("/pre_tokenizer"))
        return Cause("it makes other tokens of the same piece", subject.place("/model"))
    pieces = subject.pipeline.find_added([Piece.of(text)], False)
    if any(piece.added_id is not None for piece in pieces):
        return Cause("it changes the text beside an added token", subject.place("/added_tokens"))
    for step in steps(subject.spec, "normalizer"):
        if step.name != "Prepend" and normalize(step.component, Piece.of(text)).text != text:
            return Cause(f"it differs where {step.name} applies", subject.place(step.pointer))
    if subject.spec.normalizer and (wanted, given) == ([unk], []):
        return Cause("it deletes what the normalizer leaves", subject.place("/normalizer"))
    if unk in wanted + given or _loses_characters(subject, text):
        return Cause("it differs where the vocabulary has no entry", subject.place("/model"))
    role = "normalizer" if subject.spec.normalizer else "pre_tokenizer"
    return Cause("its tokens spell another text", subject.place(f"/{role}"))


def of_the_offsets(
    subject: Subject, text: str, expected: list[list[int]], got: list[list[int]]
) -> Cause:
    if len(got) != len(expected):
        return Cause("it does not give one pair of offsets for each id")
    for unit, encoding, size in (("bytes", "utf-8", 1), ("UTF-16 units", "utf-16-le", 2)):
        before = [0, *accumulate(len(char.encode(encoding)) // size for char in text)]
        if got == [[before[min(at, len(text))] for at in span] for span in expected]:
            return Cause(f"as if its offsets counted {unit}, not code points")
    wrong = [
        (wanted, given) for wanted, given in zip(expected, got, strict=True) if wanted != given
    ]
    if all(wanted == [0, 0] for wanted, _ in wrong) and subject.layout.special_count:
        return Cause("its offsets differ for the template", subject.place("/post_processor"))
    if all(text[slice(*wanted)].strip() == text[slice(*given)].strip() for wanted, given in wrong):
        return Cause("its offsets differ by whitespace", subject.place("/post_processor"))
    return Cause("its offsets differ")


def of_the_decoded(subject: Subject, text: str, expected: str, got: str) -> Cause:
    decode = partial(subject.tok.decode, subject.tok.encode(text))
    imitations = {
        "skipped special tokens": decode(skip_special_tokens=True),
        "cleaned up spaces": decode(clean_up_tokenization_spaces=True),
        "did not clean up spaces": decode(clean_up_tokenization_spaces=False),
        "dropped a byte order mark": expected.removeprefix("\ufeff"),
        "stopped at the first NUL": expected.partition("\0")[0],
        "trimmed whitespace": expected.strip(),
    }
    for what, decoded in imitations.items():
        if got == decoded:
            return Cause(f"as if its decoding {what}")
    return Cause("it decodes to another text", subject.place("/decoder"))


def _inside_template(subject: Subject, ids: list[int]) -> list[int] | None:
    """None if the template's tokens are not around them."""
    slots = subject.layout.slots
    head = next((index for index, slot in enumerate(slots) if not isinstance(slot, SpecialSlot)), 0)
    inner = ids[head : len(ids) - (subject.layout.special_count - head)]
    return inner if subject.framed(inner) == ids else None


def _only_wraps(subject: Subject, wanted: list[int], inner: list[int]) -> bool:
    """Whether `inner` is `wanted` with a further special token at one end or both."""
    extra = len(inner) - len(wanted)
    ends = [
        inner[:start] + inner[start + len(wanted) :]
        for start in (0, 1)
        if extra in (1, 2) and inner[start : start + len(wanted)] == wanted
    ]
    return any(map(subject.control_ids.issuperset, ends))


def _truncation(subject: Subject, length: int) -> Cause:
    summary = f"it truncates to {length:,} tokens, though nobody asked"
    if length == (subject.stored.truncation or {}).get("max_length"):
        return Cause(summary, Place(subject.file, "/truncation"))
    if length == subject.tok.model_max_length:
        return Cause(summary, Place(subject.source.path(files.CONFIG), "/model_max_length"))
    return Cause(summary)


def _differing_parts(wanted: list[int], given: list[int]) -> tuple[list[int], list[int]]:
    same = common_start(wanted[::-1], given[::-1])
    return wanted[: len(wanted) - same], given[: len(given) - same]


def _strings(subject: Subject, ids: list[int]) -> list[str]:
    suffix = getattr(subject.spec.model, "end_of_word_suffix", "")
    tokens = (token or "" for token in subject.tokens(ids))
    return [token.removeprefix(subject.prefix).removesuffix(suffix) for token in tokens]


def _spelling(subject: Subject, ids: list[int]) -> str:
    return "".join(_strings(subject, ids))


def _crosses_a_cut(subject: Subject, text: str, got: list[int]) -> bool:
    tokens = subject.pipeline.tokenize(text, subject.specials)
    inner = _inside_template(subject, got) or []
    ends = accumulate(map(len, _strings(subject, [token.id for token in tokens])))
    last_ends = {token.word: end for token, end in zip(tokens, ends, strict=True)}
    return not set(last_ends.values()) <= set(accumulate(map(len, _strings(subject, inner))))


def _may_be_cut(subject: Subject, ids: list[int]) -> bool:
    """A cut too many looks like a merge too few. Patterns seldom cut a word or a short number."""
    has_pattern = any(step.pattern for step in steps(subject.spec, "pre_tokenizer"))
    word = subject.text_of(_spelling(subject, ids)).strip()
    is_plain = word.isalpha() or len(set(word)) == 1 or (word.isdecimal() and len(word) < 4)
    return has_pattern and not is_plain


def _loses_characters(subject: Subject, text: str) -> bool:
    pieces = subject.pipeline.pieces(text)
    return any(char not in subject.spec.model.vocab for piece in pieces for char in piece.text)
