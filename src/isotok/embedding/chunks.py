"""Chunks whose ids are the rows that an input module makes of them."""

from dataclasses import replace
from functools import partial

from isotok.chunking import Chunk
from isotok.embedding.batch import Samples
from isotok.embedding.modules.base import Module
from isotok.tokenizer import Tokenizer


def tokenizer_of(module: Module) -> Tokenizer:
    if module.tokenizer is None:
        raise ValueError("this model looks whole words up in a list, and has no tokenizer")
    return module.tokenizer


def chunk(
    module: Module,
    call: Samples,
    text: str,
    max_tokens: int,
    overlap: int,
    structure: str,
    prefix_headings: bool,
) -> list[Chunk]:
    """`call` has the prompt and the other arguments, and no texts."""
    tok = tokenizer_of(module)
    cut = partial(
        tok.chunk, literal=call.literal, structure=structure, prefix_headings=prefix_headings
    )
    empty = module.reframed_rows(replace(call, texts=[""]))
    if empty is None:
        prompt = call.prompt.lstrip() if call.strip else call.prompt
        return cut(text, max_tokens, overlap, prompt)
    # Text can join with what frames it, so the room is an estimate until every row is seen to fit.
    frame, template = len(empty[0]), tok.num_special_tokens_to_add()
    while frame < max_tokens:
        chunks = cut(text, max_tokens - frame + template, overlap)
        texts = [chunk.prefix + chunk.text for chunk in chunks]
        rows = module.reframed_rows(replace(call, texts=texts)) or []
        excess = max(map(len, rows), default=0) - max_tokens
        if excess <= 0:
            return [each._replace(input_ids=row) for each, row in zip(chunks, rows, strict=True)]
        frame += min(excess, (max_tokens - frame + 1) // 2)
    raise ValueError(
        f"max_tokens is {max_tokens}, but the prompt and the template take {frame}, which leaves "
        "no room for text"
    )
