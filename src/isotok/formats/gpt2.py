"""GPT-2's pair of files: vocab.json and merges.txt, also named encoder.json and vocab.bpe."""

from collections.abc import Mapping
from dataclasses import replace

from isotok.formats.file import File, Opened
from isotok.formats.ranks import merges_of
from isotok.spec import Spec, decoders, pre_tokenizers
from isotok.spec.added_tokens import AddedToken
from isotok.spec.models import BPE, Merges
from isotok.spec.problems import shown
from isotok.spec.read_model import vocabulary_faults
from isotok.unicode.byte_symbols import SYMBOLS

_END = "<|endoftext|>"
_MOST_UNMADE = 100  # whole vocabularies have a few, such as runs of spaces that were added later


def read(file: File) -> Opened:
    model = read_model(file)
    if SYMBOLS[ord(" ")] not in model.vocab or any(t.endswith("</w>") for t in model.vocab):
        raise replace(file, format="GPT-2 vocabulary").error(
            "its tokens are not GPT-2's kind; load its folder, with the config that names its class"
        )
    ends = [AddedToken(model.vocab[_END], _END, special=True)] if _END in model.vocab else []
    spec = Spec(
        model,
        tuple(ends),
        pre_tokenizer=pre_tokenizers.ByteLevel(bool(file.config.get("add_prefix_space"))),
        decoder=decoders.ByteLevel(),
    )
    roles = dict.fromkeys(("bos_token", "eos_token", "unk_token"), _END)
    return Opened(spec, roles, caveats(model))


def caveats(model: BPE) -> tuple[str, ...]:
    """Merges that are cut off at a line end show only in the tokens that they fail to make."""
    if (count := len(_unmade(model.vocab, model.merges))) <= _MOST_UNMADE:
        return ()
    return (f"no merge makes {count:,} of its tokens; is the merges file cut off?",)


def _unmade(vocab: Mapping[str, int], merges: Merges) -> set[str]:
    """The tokens that two others spell, but that no merge makes."""
    could = merges_of(vocab.keys() - map(str.__add__, merges.left, merges.right), vocab)
    return set(map(str.__add__, could.left, could.right))


def read_model(file: File) -> BPE:
    """`file` is the vocabulary, and its companion the merges."""
    file = file.read_as("GPT-2 vocabulary")
    if file.companion is None:
        raise file.error("it needs vocab.json and merges.txt, or encoder.json and vocab.bpe")
    vocab = file.json_object()
    for pointer, problem in vocabulary_faults(vocab, ""):
        raise file.error(problem, pointer)
    return BPE(vocab, _merges(file.companion.read_as("GPT-2 merges file"), vocab))


def _merges(file: File, vocab: dict[str, int]) -> Merges:
    left, right = [], []
    lines = [each for each in file.filled_lines() if not each[1].startswith("#version")]
    for number, line in lines:
        pair = line.split(" ")
        if len(pair) != 2:
            raise file.misread(number, line, "two tokens with one space between")
        for token in (*pair, "".join(pair)):
            if token not in vocab:
                raise file.misread(number, line, f"{shown(token)} to be in the vocabulary")
        left.append(pair[0])
        right.append(pair[1])
    if lines and not file.data.endswith(b"\n") and _unmade(vocab, Merges(left, right)):
        raise file.misread(*lines[-1], "more merges after it, for the rest of the vocabulary")
    return Merges(left, right)
