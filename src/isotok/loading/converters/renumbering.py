"""The classes whose ids are not those of their SentencePiece model."""

from collections.abc import Callable
from typing import TypeAlias

from isotok import limits
from isotok.loading.options import Options
from isotok.loading.registry import registry
from isotok.loading.tokens import content

Entries: TypeAlias = list[tuple[str, float]]

_FAIRSEQ = {"bos": "<s>", "pad": "<pad>", "eos": "</s>", "unk": "<unk>"}


def _name(stated: Options, key: str, default: str) -> str:
    """A token that is stated as null is spelled "None"."""
    token = stated.values.get(key, default)
    return "None" if token is None else content(token)


def _roles(stated: Options, **defaults: str) -> Entries:
    return [(_name(stated, f"{role}_token", default), 0.0) for role, default in defaults.items()]


def _count(stated: Options, key: str, default: int) -> int:
    count = stated.values.get(key, default)
    if type(count) is not int or count > limits.ADDED_TOKENS:
        raise stated.refusal(key, f"expected a whole number up to {limits.ADDED_TOKENS:,}")
    return count


def _fairseq(languages: str = "", first: str = "bos") -> Callable[[Entries, Options], Entries]:
    def renumber(entries: Entries, stated: Options) -> Entries:
        head = _roles(stated, **{first: "<s>"}) + _roles(stated, **_FAIRSEQ)[1:]
        codes = [(code, 0.0) for code in registry().get(languages, ())]
        return head + entries[3:] + codes + _roles(stated, mask="<mask>")

    return renumber


def _camembert(entries: Entries, stated: Options) -> Entries:
    pad, unk, mask = _roles(stated, pad="<pad>", unk="<unk>", mask="<mask>")
    head = [("<s>NOTUSED", 0.0), pad, ("</s>NOTUSED", 0.0), unk, ("<unk>NOTUSED", -100.0)]
    return [*head, *entries[1:], mask]


def _nllb(entries: Entries, stated: Options) -> Entries:
    head = dict(_roles(stated, **_FAIRSEQ))
    if len(head) < len(_FAIRSEQ):
        raise stated.refusal("pad_token", "bos, pad, eos and unk must be four different tokens")
    return list((head | dict(entries)).items())


def _pegasus(entries: Entries, stated: Options) -> Entries:
    masks = _name(stated, "mask_token", "<mask_1>"), _name(stated, "mask_token_sent", "<mask_2>")
    head = _roles(stated, pad="<pad>", eos="</s>")
    head += [(mask, 0.0) for mask in dict.fromkeys(masks) if mask != "None"]
    spare = [(f"<unk_{number}>", -100.0) for number in range(2, _count(stated, "offset", 103))]
    return head + spare + entries[2:]


def _t5(entries: Entries, stated: Options) -> Entries:
    numbers = reversed(range(_count(stated, "extra_ids", 100)))
    return entries + [(f"<extra_id_{number}>", 0.0) for number in numbers]


RENUMBERINGS: dict[str, Callable[[Entries, Options], Entries]] = {
    "CamembertTokenizer": _camembert,
    "MBartTokenizer": _fairseq("mbart_languages"),
    "MBart50Tokenizer": _fairseq("mbart50_languages", first="cls"),
    "NllbTokenizer": _nllb,
    "PegasusTokenizer": _pegasus,
    "T5Tokenizer": _t5,
    "VideoPrismTokenizer": _t5,
    "XLMRobertaTokenizer": _fairseq(),
}
