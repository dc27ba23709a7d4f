"""Read [{id, text, sequence_length}] and print [{id, input_ids, attention_mask}].

Each text is encoded exactly as given, cut so that the template's tokens fit, and padded.
"""

import json
from argparse import ArgumentParser, Namespace
from typing import Any

from isotok.cli import FINE, options, streams
from isotok.errors import SpecError
from isotok.spec import schema
from isotok.spec.documents import parse_json
from isotok.tokenizer import Tokenizer

EXAMPLE = "isotok requests tokenizer.json tokenizer_config.json requests.json"


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("tokenizer", metavar="TOKENIZER_JSON", help="run as written")
    parser.add_argument("config", metavar="CONFIG_JSON", help="names the pad token and the sides")
    parser.add_argument("requests", metavar="REQUESTS_JSON", help="- for standard input")
    options.add_engine(parser)


def run(given: Namespace) -> int:
    tok = Tokenizer.from_file(given.tokenizer, config=given.config, engine=given.engine)
    file = streams.name_of(given.requests)
    shortest = tok.num_special_tokens_to_add()
    lines = []
    for index, request in enumerate(_read(streams.read_bytes(given.requests), file)):
        try:
            lines.append(json.dumps(answer(tok, request, shortest)))
        except (ValueError, TypeError) as error:
            raise ValueError(f"{file}: /{index}: {error}{_naming(request)}") from None
    print("[\n" + ",\n".join(lines) + "\n]" if lines else "[]")
    return FINE


def _read(data: bytes, file: str) -> list[dict[str, Any]]:
    """A fault here is bad input, not an unsupported tokenizer, so it is no SpecError."""
    try:
        requests: list[dict[str, Any]] = parse_json(data, file)
        schema.check(requests, "requests", file)
    except SpecError as error:
        index = [*error.pointer.split("/"), ""][1]
        named = index.isdecimal() and isinstance(requests, list)
        raise ValueError(f"{error}{_naming(requests[int(index)]) if named else ''}") from None
    return requests


def _naming(request: Any) -> str:
    return f" (request {request['id']!r})" if isinstance(request, dict) and "id" in request else ""


def answer(tok: Tokenizer, request: dict[str, Any], shortest: int) -> dict[str, Any]:
    length = request["sequence_length"]
    if length < shortest:
        raise ValueError(
            f"sequence_length is {length}, but the template alone has {shortest} tokens"
        )
    result = tok(
        request["text"],
        padding="max_length",
        truncation=True,
        max_length=length,
        return_attention_mask=True,
        return_token_type_ids=False,
    )
    return {"id": request["id"], **result}
