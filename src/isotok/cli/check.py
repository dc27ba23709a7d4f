"""Say whether isotok supports a tokenizer: list every problem, or else what is in it."""

import dataclasses
from argparse import ArgumentParser, Namespace
from typing import Any

from isotok.arguments import NO_LIMIT
from isotok.cli import FINE, FOUND, options, streams
from isotok.errors import SpecError
from isotok.loading.source import Source
from isotok.spec.read import all_problems
from isotok.tokenizer import Tokenizer


def configure(parser: ArgumentParser) -> None:
    options.add_model(parser)
    options.add_json(parser, 'an object with "supported", "problems" and the contents')


def run(given: Namespace) -> int:
    source = None
    try:
        source = options.source(given)
        contents, problems = _contents(Tokenizer._from_source(source, given.engine)), []
    except SpecError as error:
        contents, problems = {}, _problems(source, error)
    if given.json:
        listed = [vars(problem) for problem in problems]
        streams.print_json({"supported": not problems, "problems": listed, **contents})
    else:
        lines = [f"{given.model}: {'not supported' if problems else 'supported'}"]
        lines += [f"  {problem}" for problem in problems]
        lines += [f"  {key.replace('_', ' '):18}{_shown(value)}" for key, value in contents.items()]
        print(streams.harmless("\n".join(lines)))
    return FOUND if problems else FINE


def _problems(source: Source | None, first: SpecError) -> list[SpecError]:
    """Loading stops at the first problem; the reader can find the others in that file."""
    data = source.files.get("tokenizer.json") if source else None
    if data is None:
        return [first]
    found = all_problems(data, first.file)
    return found if str(first) in map(str, found) else [first]


def _contents(tok: Tokenizer) -> dict[str, Any]:
    spec, settings = tok._source.load()
    return {
        "class": settings["tokenizer_class"],
        "normalizer": _stages(spec.normalizer),
        "pre_tokenizer": _stages(spec.pre_tokenizer),
        "model": settings["model_type"],
        "post_processor": _stages(spec.post_processor),
        "decoder": _stages(spec.decoder),
        "tokens": len(tok),
        "added_tokens": len(spec.added_tokens),
        "special_tokens": tok.special_tokens_map,
        "model_max_length": tok.model_max_length if tok.model_max_length <= NO_LIMIT else None,
        "chat_template": tok.chat_template is not None,
        "engine": tok.engine,
        "python_stages": list(tok._engine.python_stages),
    }


def _stages(component: Any) -> list[str]:
    """The names of a component's stages, with Sequences opened."""
    if component is None:
        return []
    if type(component).__name__ != "Sequence":
        return [type(component).__name__]
    (members,) = dataclasses.fields(component)
    return [name for member in getattr(component, members.name) for name in _stages(member)]


def _shown(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, dict):
        value = [f"{role.removesuffix('_token')} {token!r}" for role, token in value.items()]
    if isinstance(value, list):
        value = ", ".join(value) or None
    return "none" if value is None else str(value)
