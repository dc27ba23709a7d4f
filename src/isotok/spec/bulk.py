"""Parse a tokenizer.json with the kernel's help, which reads the vocabulary and the merges.

That only works for a file whose large parts are plainly right. Any other file is parsed by Python
alone, so the kernel has no say in what is refused, nor in how that is worded.
"""

from array import array
from codecs import BOM_UTF8
from typing import Any

from isotok import limits
from isotok.errors import SpecError
from isotok.spec.documents import check_size, parse_json_literally
from isotok.spec.models import Merges
from isotok.spec.packed import PackedTokens, PackedVocab

try:
    from isotok._kernel import read_vocabulary
except ModuleNotFoundError:

    def read_vocabulary(file: bytes, /) -> Any:
        return None


def parse_tokenizer(data: bytes, file: str) -> tuple[Any, Merges | None]:
    """As `parse_json_literally`. If merges are given, they are left out of the document,
    and its vocabulary has been checked."""
    check_size(data, file)
    return _with_kernel(data, file) or (parse_json_literally(data, file), None)


def _with_kernel(data: bytes, file: str) -> tuple[Any, Merges] | None:
    if not (found := read_vocabulary(data.removeprefix(BOM_UTF8))):
        return None
    rest, entries, columns = found
    left, right, joined = (array("I", column) for column in columns)
    try:
        document = parse_json_literally(rest, file)
    except SpecError:
        return None  # its place would be wrong
    if len(left) > limits.MERGES or (left and document["model"].get("continuing_subword_prefix")):
        return None
    document["model"]["vocab"] = vocab = PackedVocab(*entries)
    halves = PackedTokens(vocab, left), PackedTokens(vocab, right)
    return document, Merges(*halves, vocab, (left, right, joined))
