"""Read the files in which `sentence-transformers` keeps a model's settings."""

import os
from dataclasses import dataclass
from typing import Any

from isotok.errors import SpecError
from isotok.source import files, hub
from isotok.source.snapshot import Snapshot, tokenizer_gaps
from isotok.spec import schema
from isotok.spec.documents import parse_json
from isotok.spec.problems import shown

MODULES = "modules.json"
PROMPTS = "config_sentence_transformers.json"
EMPTY_PROMPTS = {"query": "", "document": ""}  # every model knows these names
_FAMILIES = ("bert", "roberta", "distilbert", "camembert", "albert", "xlm-roberta", "xlnet")
_TRANSFORMER = [f"sentence_{family}_config.json" for family in _FAMILIES]  # the first one counts


@dataclass(frozen=True)
class ModelFiles:
    root: str  # the model's folder, or its snapshot in the hub's cache
    subfolder: str  # of the tokenizer
    transformer: dict[str, Any] | None  # None for a model that has no modules.json
    prompts: dict[str, str]
    default_prompt_name: str | None


def read(name: str, subfolder: str = "", **hub_options: Any) -> ModelFiles:
    """For a hub name, this also fetches the tokenizer, so that both are of one commit."""
    root = hub.locate(name, subfolder, _gaps, **hub_options)
    folder = os.path.join(root, subfolder)
    modules = _document(folder, MODULES, "modules")
    if not modules:  # the library then ignores the other files too
        return ModelFiles(root, subfolder, None, *_prompts(folder, {}))
    prompts = _prompts(folder, _document(folder, PROMPTS, "prompts"))
    if inner := modules[0]["path"]:
        subfolder = f"{subfolder}/{inner}" if subfolder else inner
    found = (_document(os.path.join(root, subfolder), file, "transformer") for file in _TRANSFORMER)
    return ModelFiles(root, subfolder, next(filter(None, found), {}), *prompts)


def checked(data: bytes, path: str, definition: str) -> Any:
    document = parse_json(data, path)
    for pointer, problem in schema.misfits(document, "embedding", definition):
        raise SpecError(path, pointer, problem)
    return document


def _gaps(snapshot: Snapshot, subfolder: str) -> list[str]:
    """Loading a tokenizer does not fetch these files, so a cache that lacks them proves nothing."""
    if snapshot.lacks(subfolder + MODULES):
        usual = (subfolder + file for file in (MODULES, PROMPTS, *_TRANSFORMER))
        return list(filter(snapshot.lacks, usual))
    modules = _document(os.path.join(snapshot.folder, subfolder), MODULES, "modules")
    inner = hub.prefix_of(subfolder + modules[0]["path"]) if modules else subfolder
    wanted = [inner + files.MODEL_CONFIG]
    if modules:
        wanted.append(subfolder + PROMPTS)
        for file in _TRANSFORMER:
            wanted.append(inner + file)
            if snapshot.has(inner + file) and _document(
                snapshot.folder, inner + file, "transformer"
            ):
                break
    # Only `sentence-transformers` fetches the later modules, and it asks for these files first.
    later = (
        f"{subfolder}{module.get('path')}/{files.MODEL_CONFIG}" for module in list(modules)[1:]
    )
    if not snapshot.records_absence and any(map(snapshot.has, later)):
        wanted = []
    return list(dict.fromkeys([*filter(snapshot.lacks, wanted), *tokenizer_gaps(snapshot, inner)]))


def _document(folder: str, file: str, definition: str) -> Any:
    path = os.path.join(folder, file)
    return checked(files.read(path), path, definition) if os.path.lexists(path) else {}


def _prompts(folder: str, config: dict[str, Any]) -> tuple[dict[str, str], str | None]:
    stated = EMPTY_PROMPTS | config.get("prompts", {})
    default = config.get("default_prompt_name")
    if default is not None and default not in stated:
        problem = f"found {shown(default)}; expected one of {', '.join(map(shown, stated))}"
        raise SpecError(os.path.join(folder, PROMPTS), "/default_prompt_name", problem)
    return {name: prompt or "" for name, prompt in stated.items()}, default
