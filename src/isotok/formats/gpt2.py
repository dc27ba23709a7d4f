"""GPT-2's pair of files: vocab.json and merges.txt, also named encoder.json and vocab.bpe."""

import re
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
_GIVEN = re.compile(r"(?s)(.)\1*|<.+>|\[.+\]|.</w>")  # such tokens need no merge
_MOST_BY_CHANCE = 16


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
    if not (lost := _lost(model.vocab, model.merges)):
        return ()
    return (f"no merge makes {_listed(lost)}; is the merges file cut off?",)


def _lost(vocab: Mapping[str, int], merges: Merges) -> list[str]:
    """The tokens whose merges seem to be missing, which is all that shows of a cut at a line end.

    Two other tokens spell each of those. Of words that were added later, many are not spelled so.
    """
    unmade = vocab.keys() - map(str.__add__, merges.left, merges.right)
    unmade = {token for token in unmade if not _GIVEN.fullmatch(token)}
    could = merges_of(unmade, vocab)
    lost = set(map(str.__add__, could.left, could.right))
    return sorted(lost, key=vocab.__getitem__) if len(lost) >= 0.9 * len(unmade) else []


def _listed(tokens: list[str]) -> str:
    return shown(tokens[0]) + f" and {len(tokens) - 1:,} more tokens" * (len(tokens) > 1)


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
    lost = _lost(vocab, Merges(left, right))
    if len(lost) > _MOST_BY_CHANCE or (lost and not file.data.endswith(b"\n")):
        problem = f"it ends with no merge for {_listed(lost)}, so it is cut off; download it again"
        raise file.error_at(len(file.lines()), problem)
    return Merges(left, right)
