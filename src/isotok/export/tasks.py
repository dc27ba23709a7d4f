"""The recipes for each task that a caller of an export can name."""

import itertools
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TypeAlias

from isotok import embedding
from isotok.embedding import EmbeddingInputs
from isotok.export import recipes
from isotok.export.recipes import Recipe
from isotok.tokenizer import Tokenizer

# For texts and then for pairs, each as written and literal: a recipe, or why there is none.
Task: TypeAlias = list[Recipe | ValueError]
_KINDS = list(itertools.product((False, True), repeat=2))


@dataclass(frozen=True)
class Embedding:
    unnamed: Task
    tasks: Mapping[str, Task]  # by the name of a prompt or a route
    prompts: Mapping[str, str]
    max_length: int | None


def plain(tok: Tokenizer) -> Task:
    return [recipes.of_tokenizer(tok, literal) for _, literal in _KINDS]


def refusing(reason: str) -> Embedding:
    return Embedding([ValueError(reason)] * len(_KINDS), {}, {}, None)


def of_inputs(inputs: EmbeddingInputs, sure_limit: int | None) -> Embedding:
    """The model's limit is in doubt above `sure_limit`, unless that is None."""
    tasks = {name: _task(inputs, name, sure_limit) for name in inputs.prompts}
    for route in embedding.routes_of(inputs):
        if route not in tasks:
            tasks[route] = _task(inputs.for_task(route), None, sure_limit)
    limit = inputs.max_length if sure_limit is None else None
    return Embedding(_task(inputs, None, sure_limit), tasks, inputs.prompts, limit)


def _task(inputs: EmbeddingInputs, name: str | None, sure_limit: int | None) -> Task:
    found = [_recipe(inputs, name, *kind) for kind in _KINDS]
    return [
        replace(it, limits=it.limits | {"sure_limit": sure_limit}) if isinstance(it, Recipe) else it
        for it in found
    ]


def _recipe(
    inputs: EmbeddingInputs, name: str | None, is_pair: bool, literal: bool
) -> Recipe | ValueError:
    try:
        with warnings.catch_warnings(action="ignore"):  # they are about a call that nobody made
            module, call = embedding.prepared(inputs, name, None, literal)
        if is_pair and not module.takes_pairs:
            return ValueError("found a pair, but this model takes single texts")
        return recipes.of_module(module, call.with_texts([("", "")] if is_pair else ""))
    except ValueError as error:
        return error
