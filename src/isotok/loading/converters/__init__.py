"""What `transformers` makes of a folder that has no tokenizer.json."""

from dataclasses import replace

from isotok import formats
from isotok.formats import bert, gpt2, tekken, tiktoken
from isotok.formats.byte_level import byte_level_spec
from isotok.formats.file import File, Opened
from isotok.loading.classes import GENERIC
from isotok.loading.converters import sentencepiece
from isotok.loading.options import EXTRAS, Options
from isotok.loading.profiles import PROFILES
from isotok.loading.profiles.parts import regex
from isotok.loading.stored import Stored
from isotok.loading.tokens import as_added, content
from isotok.spec import Spec, processors
from isotok.spec.added_tokens import numbered
from isotok.spec.models import BPE
from isotok.spec.pre_tokenizers import Split

# `transformers` splits with this pattern whatever the ranks were trained with.
_FOR_ALL_RANKS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
)
_MOST_PLACEHOLDERS = 2**16


def convert(name: str, file: File, class_name: str, stated: Options) -> Stored:
    """`name` is the file's in the folder, and `stated` has no class's defaults yet."""
    is_ranks = name == "tiktoken.model" or formats.recognise(file) == "tiktoken"
    if name == "tekken.json" or is_ranks:
        if class_name != GENERIC:
            raise sentencepiece.unconverted(file, class_name)
        return Stored.of(Opened(_ranks(file, stated) if is_ranks else _tekken(file)))
    if name.endswith(".model"):
        return sentencepiece.convert(file, class_name, stated)
    if PROFILES[class_name].pipeline is None:
        raise sentencepiece.unconverted(file, class_name)
    if name.endswith(".txt"):
        return Stored.of(Opened(Spec(bert.read_model(file))))
    model = gpt2.read_model(file)
    return Stored.of(Opened(Spec(model), caveats=gpt2.caveats(model)))


def _pipeline(model: BPE, pattern: str) -> Spec:
    spec = byte_level_spec(model, Split(regex(pattern), "Isolated"))
    return replace(spec, post_processor=processors.ByteLevel(True, trim_offsets=False))


def _tekken(file: File) -> Spec:
    spec, pattern = tekken.read_spec(file)
    assert isinstance(spec.model, BPE)
    return replace(_pipeline(spec.model, pattern), added_tokens=spec.added_tokens)


def _ranks(file: File, stated: Options) -> Spec:
    """Placeholders fill the gaps between the ids of the listed tokens."""
    model = tiktoken.read_model(file)
    ids = range(len(model.vocab), max(stated.stated_ids, default=0) + 1)
    if len(ids) > len(stated.listed) + _MOST_PLACEHOLDERS:
        raise stated.refusal("added_tokens_decoder", f"the id {ids[-1]:,} is far past all others")
    listed = dict(zip(stated.stated_ids, map(content, stated.listed), strict=True))
    texts = [listed.get(id, f"<|reserved_token_{id}|>") for id in ids]
    texts += map(content, stated[EXTRAS] or ())
    added = numbered((as_added(text, special=True) for text in texts), model)
    return replace(_pipeline(model, _FOR_ALL_RANKS), added_tokens=added)
