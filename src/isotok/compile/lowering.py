"""Spell the normalizer and the pre-tokenizer in the kernel's steps."""

from collections.abc import Iterator
from functools import cache
from typing import assert_never

from isotok.compile import steps
from isotok.compile.clusters import Clusters
from isotok.compile.dfa import Dfa, single_character
from isotok.compile.longest_rule import LongestRule
from isotok.compile.normal_form import normal_form
from isotok.compile.steps import Matcher, Rewrite, Step
from isotok.compile.tables import LeftToPython
from isotok.spec import normalizers, pre_tokenizers, sentencepiece
from isotok.spec.patterns.builtin import BYTE_LEVEL
from isotok.spec.patterns.tree import Alternation, Chars, Concat, Node, Repeat, can_be_empty
from isotok.unicode import charset_named, lowercase, scripts
from isotok.unicode.charset import EVERYTHING, CharSet


class Lowering:
    """`python_stages` collects the patterns that get no DFA."""

    def __init__(self) -> None:
        self.python_stages: list[str] = []

    def normalizer(self, node: normalizers.Normalizer | None) -> Iterator[Step]:
        match node:
            case None:
                pass
            case normalizers.NFC() | normalizers.NFKC():
                yield normal_form(isinstance(node, normalizers.NFKC), composes=True)
            case normalizers.NFD() | normalizers.NFKD():
                yield normal_form(isinstance(node, normalizers.NFKD), composes=False)
            case normalizers.Lowercase():
                yield Rewrite().mapping(lowercase())
            case normalizers.Strip(left, right):
                yield steps.Strip(left * steps.START | right * steps.END)
            case normalizers.StripAccents():
                yield Rewrite().replacing(charset_named("marks"), "")
            case normalizers.Prepend(prefix):
                if not prefix:
                    raise LeftToPython("the normalizer prepends an empty string")
                yield steps.Prepend(prefix)
            case normalizers.Replace(pattern, content):
                yield self._replace(pattern.tree, content)
            case normalizers.BertNormalizer():
                yield from _bert(node)
            case normalizers.Nmt():
                spaced = Rewrite().replacing(charset_named("nmt_spaces"), " ")
                yield spaced.replacing(charset_named("nmt_deleted"), "")
            case normalizers.ByteLevel():
                yield steps.SpellBytes()
            case sentencepiece.LongestRule():
                yield LongestRule(node)
            case normalizers.Precompiled(charsmap):
                yield Clusters(charsmap)
            case normalizers.Sequence(inner):
                for item in inner:
                    yield from self.normalizer(item)
            case _:
                assert_never(node)

    def pre_tokenizer(self, node: pre_tokenizers.PreTokenizer | None) -> Iterator[Step]:
        match node:
            case None:
                pass
            case pre_tokenizers.Split(pattern, behavior, invert):
                yield self._split(pattern.tree, behavior, invert)
            case pre_tokenizers.ByteLevel(add_prefix_space, use_regex):
                if add_prefix_space:
                    yield steps.Prepend(" ", unless_present=True)
                if use_regex:
                    yield self._split(BYTE_LEVEL.tree, "Isolated")
                yield steps.SpellBytes()
            case pre_tokenizers.Metaspace(mark, scheme, split):
                yield Rewrite().replacing(CharSet.of(" "), mark)
                if scheme != "never":
                    yield steps.Prepend(mark, unless_present=True, only_first=scheme == "first")
                if split:
                    yield self._split(Chars(CharSet.of(mark)), "MergedWithNext")
            case pre_tokenizers.WhitespaceSplit():
                yield self._split(_one("whitespace"), "Removed")
            case pre_tokenizers.Whitespace():
                word = charset_named("word")
                runs = _run(word), _run(~(word | charset_named("whitespace")))
                yield self._split(Alternation(runs), "Removed", invert=True)
            case pre_tokenizers.BertPreTokenizer():
                yield self._split(_one("whitespace"), "Removed")
                yield self._split(_one("punctuation"), "Isolated")
            case pre_tokenizers.Punctuation(behavior):
                yield self._split(_one("punctuation"), behavior)
            case pre_tokenizers.Digits(individual):
                yield self._split(_one("numeric"), "Isolated" if individual else "Contiguous")
            case pre_tokenizers.CharDelimiterSplit(delimiter):
                yield self._split(Chars(CharSet.of(delimiter)), "Removed")
            case pre_tokenizers.FixedLength(length):
                yield self._split(Repeat(Chars(EVERYTHING), 1, min(length, 2**30)), "Isolated")
            case pre_tokenizers.UnicodeScripts():
                yield self._split(_script_runs(), "Removed", invert=True)
            case pre_tokenizers.Sequence(inner):
                for item in inner:
                    yield from self.pre_tokenizer(item)
            case _:
                assert_never(node)

    def _matcher(self, pattern: Node, stage: str) -> Matcher:
        try:
            return Matcher(pattern, Dfa.of(pattern))
        except LeftToPython as reason:
            self.python_stages.append(f"the pattern of a {stage}: {reason}")
            return Matcher(pattern, None)

    def _replace(self, pattern: Node, content: str) -> Step:
        if can_be_empty(pattern):
            raise LeftToPython("the pattern of a Replace normalizer can match the empty string")
        if (chars := single_character(pattern)) is not None:
            return Rewrite().replacing(chars, content)
        return steps.Replace(self._matcher(pattern, "Replace"), content)

    def _split(
        self, pattern: Node, behavior: pre_tokenizers.Behavior, invert: bool = False
    ) -> Step:
        match_, gap = not invert, invert
        joins = {
            "MergedWithPrevious": [(gap, match_)],
            "MergedWithNext": [(match_, gap)],
            "Contiguous": [(match_, match_), (gap, gap)],
        }.get(behavior, [])
        drops = match_ if behavior == "Removed" else None
        return steps.Split(self._matcher(pattern, "Split"), frozenset(joins), drops)


def _bert(node: normalizers.BertNormalizer) -> Iterator[Step]:
    """Rules share a step where none makes a character that a later one changes."""
    rewrite = Rewrite()
    if node.clean_text:
        rewrite = rewrite.replacing(charset_named("whitespace"), " ")
        rewrite = rewrite.replacing(charset_named("bert_deleted"), "")
    if node.handle_chinese_chars:
        rewrite = rewrite.setting_apart(charset_named("bert_chinese"))
    if node.lowercase if node.strip_accents is None else node.strip_accents:
        yield rewrite
        yield normal_form(compatibility=False, composes=False)
        rewrite = Rewrite().replacing(charset_named("bert_marks"), "")
    yield rewrite.mapping(lowercase()) if node.lowercase else rewrite


def _one(charset: str) -> Node:
    return Chars(charset_named(charset))


def _run(chars: CharSet) -> Node:
    return Repeat(Chars(chars), 1, None)


@cache
def _script_runs() -> Node:
    neutral = ~CharSet.of_ranges(bounds for script in scripts() for bounds in script.ranges())
    runs = (Concat((Chars(s), Repeat(Chars(s | neutral), 0, None))) for s in scripts())
    return Alternation(tuple(runs))
