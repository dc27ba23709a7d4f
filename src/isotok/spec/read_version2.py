"""Express a file of version 2.0, as `tokenizers` 1.x saves it, in the nodes of version 1.0.

Version 2.0 takes the Metaspace and ByteLevel pre-tokenizers apart, into a `piece_normalizer`, a
Split and the model's `byte_level`. They are put together again here. A combination that no 1.0
pipeline spells is refused.
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from isotok.spec import Spec, processors
from isotok.spec.patterns import Pattern
from isotok.spec.patterns.builtin import BYTE_LEVEL
from isotok.spec.pre_tokenizers import (
    ByteLevel,
    Metaspace,
    PreTokenizer,
    Sequence,
    Split,
    WhitespaceSplit,
)
from isotok.spec.problems import Report, below, shown
from isotok.spec.read_stages import StageReader

# The constructs that mean the same in fancy-regex as in Oniguruma, whose dialect we parse.
_SHARED_DIALECT = r"""(?x)(?:
        \\[sSdDnrtfAz] | \\[!-/:;=?@\[-`{-~] | \\x\{[0-9a-fA-F]+\} | \\x[0-7][0-9a-fA-F]
      | \\[pP]\{ (?!(?i:alpha|alnum|ascii|blank|cntrl|digit|graph|print|punct|word|xdigit)\}) \w+\}
      | \(\?i: (?:(?!(?i:s[st]|f[fil]))[A-Za-z'|] | \[[A-Za-z]+\])* \)  # no ligature folds to these
      | \(\? (?:[:=!>]|<[=!]) | \((?![?*])
      | \[\^?(?!:)
      | \{\d+\}(?![+?]) | \{\d+,\d*\}(?!\+)
      | (?!--|~~)[^\\(\[{^$]
    )*+"""


class Version2StageReader(StageReader):
    """Reads the components that version 2.0 spells in its own way."""

    def build(self, node: Mapping[str, Any], pointer: str) -> Any:
        defaults = {"behavior": "Isolated"} if node["type"] == "Split" else {}
        return super().build({**defaults, **node}, pointer)

    def pattern(self, source: Any, is_regex: bool, pointer: str) -> Pattern:
        if not is_regex:
            return super().pattern(source, is_regex, pointer)
        text, pointer = source["pattern"], below(pointer, "pattern")
        rest = re.sub(_SHARED_DIALECT, "", text, count=1)
        if rest and source["syntax"] == "fancy_regex":
            found = f"found the fancy_regex pattern {shown(text)}"
            remedy = 'write it in Oniguruma\'s dialect, with "syntax": "oniguruma"'
            self.report.add(pointer, f"{found}, unsupported from {shown(rest[:12])} on; {remedy}")
            return Pattern(text, is_regex)
        return super().pattern(text, is_regex, pointer)

    def template(self, node: Mapping[str, Any], key: str, pointer: str) -> processors.Template:
        """Special tokens come out nameless: `with_version2_parts` looks their ids up."""
        pieces: list[processors.Text | processors.SpecialToken] = []
        for at, item in enumerate(node[key]):
            type_id = item.get("type_id", 0)
            if "seq" in item:
                pieces.append(self.text(item["seq"], type_id, key, below(pointer, at, "seq")))
            else:
                pieces += [processors.SpecialToken("", (i,), ("",), type_id) for i in item["ids"]]
        return tuple(pieces)


def with_version2_parts(spec: Spec, document: Mapping[str, Any], report: Report) -> Spec:
    """`spec`, completed by what `document` says outside its four stages."""
    steps = _steps(spec.pre_tokenizer)
    if document["model"].get("byte_level"):
        use_regex = steps[-1:] == [Split(BYTE_LEVEL, "Isolated")]
        steps = [*steps[: len(steps) - use_regex], ByteLevel(False, use_regex)]
    match document.get("piece_normalizer"), steps:
        case None, _:
            pass
        case {"type": "PrefixSpace"}, [ByteLevel() as only]:
            steps = [replace(only, add_prefix_space=True)]
        case {"type": "PrefixSpace"}, _:
            supported = "on a byte_level model, with GPT-2's Split or no pre-tokenizer"
            report.add("/piece_normalizer/type", f"found 'PrefixSpace'; supported only {supported}")
        case metaspace, _:
            steps = _with_metaspace(metaspace, steps, report)
    pre_tokenizer = Sequence(tuple(steps)) if len(steps) > 1 else next(iter(steps), None)
    return replace(spec, pre_tokenizer=pre_tokenizer, post_processor=_with_token_names(spec))


def _steps(pre_tokenizer: PreTokenizer | None) -> list[PreTokenizer]:
    if isinstance(pre_tokenizer, Sequence):
        return [step for member in pre_tokenizer.pretokenizers for step in _steps(member)]
    return [pre_tokenizer] if pre_tokenizer else []


def _with_metaspace(
    node: Mapping[str, Any], steps: list[PreTokenizer], report: Report
) -> list[PreTokenizer]:
    replacement, prepend = node["replacement"], node["prepend"]
    split = steps[:1] == [Split(Pattern(replacement, is_regex=False), "MergedWithNext")]
    steps = [Metaspace(replacement, prepend, split), *steps[split:]]
    if node["whitespace_match"] == "only_space":
        return steps
    if prepend != "always" or not split:
        supported = f"with prepend 'always', before a MergedWithNext Split on {shown(replacement)}"
        problem = f"found 'any_unicode'; supported only {supported}"
        report.add("/piece_normalizer/whitespace_match", problem)
    return [WhitespaceSplit(), *steps]


def _with_token_names(spec: Spec) -> processors.PostProcessor | None:
    processor = spec.post_processor
    if not isinstance(processor, processors.TemplateProcessing):
        return processor
    names = dict(zip(spec.model.vocab.values(), spec.model.vocab, strict=True))
    names.update((token.id, token.content) for token in spec.added_tokens)

    def named(piece: processors.Text | processors.SpecialToken) -> Any:
        if isinstance(piece, processors.Text):
            return piece
        name = names.get(piece.ids[0], "")
        return replace(piece, id=name, tokens=(name,))

    single, pair = (tuple(map(named, each)) for each in (processor.single, processor.pair))
    return processors.TemplateProcessing(single, pair)
