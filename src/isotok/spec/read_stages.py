"""Build normalizers, pre-tokenizers, post-processors and decoders from nodes that fit the schema.

A node's `type` names a class of its module and its keys name the fields, so only the exceptions
are spelled out here. The schema allows a few more keys, which have no effect in `tokenizers`.
"""

import binascii
import re
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from isotok import limits
from isotok.spec import decoders, normalizers, pre_tokenizers, processors, schema
from isotok.spec.charsmap import charsmap_fault
from isotok.spec.patterns import Pattern
from isotok.spec.patterns.scanner import PatternError
from isotok.spec.problems import Report, below, past_limit, shown

ROLES = {
    "normalizer": normalizers,
    "pre_tokenizer": pre_tokenizers,
    "post_processor": processors,
    "decoder": decoders,
}
_MEMBER = re.compile(r"/(normalizers|pretokenizers|processors|decoders)/\d")
_ADDS_TOKENS = (
    processors.TemplateProcessing | processors.BertProcessing | processors.RobertaProcessing
)


class StageReader:
    """Reads the component in one role, such as "decoder", with all that is nested in it."""

    def __init__(self, role: str, misfits: list[str], report: Report) -> None:
        self.role, self.misfits, self.report = role, misfits, report
        self.token_adder: str | None = None  # the pointer of the post-processor that adds tokens

    def stage(self, node: Any, pointer: str) -> Any:
        """None if the schema found fault with the node itself, as opposed to one of its members."""
        for misfit in self.misfits:
            if f"{misfit}/".startswith(f"{pointer}/") and not _MEMBER.match(misfit, len(pointer)):
                return None
        return self.build(node, pointer)

    def build(self, node: Mapping[str, Any], pointer: str) -> Any:
        kind = getattr(ROLES[self.role], self.type_of(node))
        stated = [field.name for field in fields(kind) if node.get(field.name) is not None]
        stage = kind(**{key: self.option(node, key, below(pointer, key)) for key in stated})
        if isinstance(stage, _ADDS_TOKENS):
            if self.token_adder:
                second = f"found a second post-processor that adds tokens, after {self.token_adder}"
                self.report.add(pointer, f"{second}; only one is supported")
            self.token_adder = self.token_adder or pointer
        return stage

    def type_of(self, node: Mapping[str, Any]) -> str:
        if "cls" in node:
            return "RobertaProcessing" if "trim_offsets" in node else "BertProcessing"
        if "clean_text" in node:
            return "BertNormalizer"
        if "type" in node:
            return str(node["type"])
        by_key = schema.load("tokenizer")["$defs"][self.role]["else"]["dependentSchemas"]
        definition: str = next(by_key[key]["$ref"] for key in node if key in by_key)
        return definition.rpartition("/")[2].removeprefix(f"{self.role}.")

    def option(self, node: Mapping[str, Any], key: str, pointer: str) -> Any:
        value = node[key]
        match key:
            case "normalizers" | "pretokenizers" | "processors" | "decoders":
                return tuple(self.stage(item, below(pointer, at)) for at, item in enumerate(value))
            case "pattern":
                [(kind, source)] = value.items()
                return self.pattern(source, kind == "Regex", below(pointer, kind))
            case "precompiled_charsmap":
                return self.charsmap(value, pointer)
            case "single" | "pair":
                return self.template(node, key, pointer)
            case "cls" | "sep":
                return tuple(value)
        return value

    def pattern(self, source: Any, is_regex: bool, pointer: str) -> Pattern:
        pattern = Pattern(source, is_regex)
        if len(source) > limits.PATTERN_CHARACTERS:
            self.report.add(
                pointer, past_limit(len(source), "characters", limits.PATTERN_CHARACTERS)
            )
            return pattern
        try:
            _ = pattern.tree
        except PatternError as error:
            self.report.add(pointer, f"cannot run the pattern {shown(source)}: {error}")
        return pattern

    def charsmap(self, text: str, pointer: str) -> bytes:
        try:
            charsmap = binascii.a2b_base64(text + "=" * (-len(text) % 4), strict_mode=True)
        except ValueError:
            self.report.add(pointer, f"found {shown(text)}; expected base64")
            return b""
        if len(charsmap) > limits.CHARSMAP_BYTES:
            self.report.add(pointer, past_limit(len(charsmap), "bytes", limits.CHARSMAP_BYTES))
        elif fault := charsmap_fault(charsmap):
            expected = "expected a SentencePiece character map"
            self.report.add(pointer, f"found {shown(text)}; {expected}, but {fault}")
        return charsmap

    def template(self, node: Mapping[str, Any], key: str, pointer: str) -> processors.Template:
        specials = node["special_tokens"]
        if key == "single":
            self.check_specials(specials, pointer.removesuffix(key) + "special_tokens")
        pieces: list[processors.Text | processors.SpecialToken] = []
        for at, item in enumerate(node[key]):
            [(kind, piece)] = item.items()
            name, place = piece["id"], below(pointer, at, kind, "id")
            if kind == "Sequence":
                pieces.append(self.text(name, piece["type_id"], key, place))
            elif special := specials.get(name):
                ids, tokens = tuple(special["ids"]), tuple(special["tokens"])
                pieces.append(processors.SpecialToken(name, ids, tokens, piece["type_id"]))
            else:
                defined = shown(list(specials))
                self.report.add(place, f"found {shown(name)}; special_tokens defines {defined}")
        return tuple(pieces)

    def text(self, name: Any, type_id: int, template: str, pointer: str) -> processors.Text:
        if name == "B" and template == "single":
            self.report.add(pointer, "found 'B'; the template for a single text has only 'A'")
        return processors.Text(name, type_id)

    def check_specials(self, specials: Mapping[str, Any], pointer: str) -> None:
        for name, special in specials.items():
            ids, tokens = special["ids"], special["tokens"]
            if len(ids) != len(tokens):
                found = f"found the ids {shown(ids)} and the tokens {shown(tokens)}"
                self.report.add(below(pointer, name, "ids"), f"{found}; expected one id per token")
