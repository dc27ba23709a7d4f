"""Tell refusals apart by their cause, so that a wrong one cannot pass for the right one."""

import re
from dataclasses import dataclass

# Each cause, as isotok words it and as the reference does.
CAUSES = {
    "unk": ("needs (the|an) unk token", "(?i)missing \\[UNK\\]|unk token|unk_id"),
    "stride": ("stride=\\d+ must be less", "`?stride`? must be|stride \\(\\d+\\)|tokenizer stride"),
    "no second text": ("needs a pair", "Second sequence not provided"),
    "nothing left": ("leaves nothing of", "too short"),
    "no room": ("is less than the \\d+ special|leaves no room", None),
    "repeated text": ("template that repeats a text", None),
    "template": ("takes one text|names a second text", "index out of bounds|not yet impl"),
    "strip decoder": ("Strip decoder would remove", "index out of bounds|slice index starts"),
    "stripped token": ("lies inside whitespace", "AddedVocabulary bad split"),
    "no origin": ("stands for no input", "index out of bounds|out of range|bad split"),
    "multiple": ("not a multiple of", "not a multiple of"),
    "no pad token": ("no padding token", "does not have a padding token"),
    "ragged": ("do not make an array|cannot make a tensor", "Unable to create tensor"),
}  # fmt: skip


@dataclass(frozen=True, eq=False)
class Refusal:
    """Two are equal if they can have the same cause."""

    causes: frozenset
    message: str = ""

    def __eq__(self, other):
        return isinstance(other, Refusal) and bool(self.causes & other.causes)


def refusal(*causes):
    return Refusal(frozenset(causes))


def is_refusal(result):
    return isinstance(result, Refusal)


def our_result(function, *arguments, **options):
    return _result(0, ValueError, function, arguments, options)


def their_result(function, *arguments, **options):
    return _result(1, BaseException, function, arguments, options)  # a Rust panic is no Exception


def _result(side, caught, function, arguments, options):
    try:
        return function(*arguments, **options)
    except caught as error:
        worded = {cause: wordings[side] for cause, wordings in CAUSES.items()}
        causes = {cause for cause, text in worded.items() if text and re.search(text, str(error))}
        if not causes:
            raise
        return Refusal(frozenset(causes), str(error))
