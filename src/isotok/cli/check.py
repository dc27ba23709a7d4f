"""List all that isotok does not support in a tokenizer, or else its contents and surprises."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from isotok.calls.arguments import NO_LIMIT
from isotok.cli import FINE, FOUND, options, streams
from isotok.embedding import files
from isotok.errors import SpecError
from isotok.parity.refusals import all_refusals
from isotok.parity.spelling import spelled
from isotok.parity.steps import steps
from isotok.parity.subject import Subject
from isotok.parity.surprises import Surprise, surprises
from isotok.source import hub
from isotok.tokenizer import from_source, runtime_of

EXAMPLE = "isotok check sentence-transformers/all-MiniLM-L6-v2"


def configure(parser: ArgumentParser) -> None:
    options.add_model(parser)
    options.add_json(parser, 'an object with "supported", "problems", "surprises" and the contents')


def run(given: Namespace) -> int:
    source = None
    try:
        source = options.source(given)
        subject = Subject(from_source(source, given.engine))
    except SpecError as error:
        problems = all_refusals(source, error) if source else [error]
        contents, found = {}, []
    else:
        with suppress(OSError, SpecError):  # offline, the limits that are in the cache must do
            files.read(given.model, revision=hub.commit_of(subject.file))
        problems, contents, found = [], _contents(subject), surprises(subject)
    if given.json:
        listed = {"problems": [*map(vars, problems)], "surprises": [*map(vars, found)]}
        streams.print_json({"version": 1, "supported": not problems, **listed, **contents})
    else:
        lines = [f"{given.model}: {'not supported' if problems else 'supported'}"]
        lines += [f"  {streams.with_flags(problem)}" for problem in problems]
        lines += [f"  {key.replace('_', ' '):18}{_shown(value)}" for key, value in contents.items()]
        lines += [line for surprise in found for line in _lines(surprise)]
        print(streams.harmless("\n".join(lines)))
    return FOUND if problems else FINE


def _lines(surprise: Surprise) -> Iterator[str]:
    yield f"\nsurprise: {surprise.summary}"
    if surprise.witness is not None:
        yield f"  {'text':14}{spelled(surprise.witness)}"
    yield from (f"  {name:14}{result}" for name, result in surprise.evidence.items())


def _contents(subject: Subject) -> dict[str, Any]:
    tok, spec, settings = subject.tok, subject.spec, subject.settings

    def names(role: str) -> list[str]:
        return [step.name for step in steps(spec, role)]

    return {
        "class": settings["tokenizer_class"],
        "normalizer": names("normalizer"),
        "pre_tokenizer": names("pre_tokenizer"),
        "model": settings["model_type"],
        "post_processor": names("post_processor"),
        "decoder": names("decoder"),
        "tokens": len(tok),
        "added_tokens": len(spec.added_tokens),
        "special_tokens": tok.special_tokens_map,
        "model_max_length": tok.model_max_length if tok.model_max_length <= NO_LIMIT else None,
        "chat_template": tok.chat_template is not None,
        "engine": tok.engine,
        "python_stages": list(runtime_of(tok).python_stages),
    }


def _shown(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, dict):
        value = [f"{role.removesuffix('_token')} {token!r}" for role, token in value.items()]
    if isinstance(value, list):
        value = ", ".join(value) or None
    return "none" if value is None else str(value)
