"""Read the files in which `sentence-transformers` keeps a model's settings."""

import os
from dataclasses import dataclass
from typing import Any

from isotok.errors import SpecError
from isotok.source import files
from isotok.spec import schema
from isotok.spec.documents import parse_json
from isotok.spec.problems import shown

MODULES = "modules.json"
PROMPTS = "config_sentence_transformers.json"
EMPTY_PROMPTS = {"query": "", "document": ""}  # every model knows these names
_FAMILIES = ("bert", "roberta", "distilbert", "camembert", "albert", "xlm-roberta", "xlnet")
_TRANSFORMER = [f"sentence_{family}_config.json" for family in _FAMILIES]  # the first one counts


@dataclass(frozen=True)
class HubOptions:
    revision: str | None = None
    token: str | bool | None = None
    cache_dir: str | os.PathLike[str] | None = None
    local_files_only: bool = False


@dataclass(frozen=True)
class ModelFiles:
    subfolder: str  # of the tokenizer
    transformer: dict[str, Any] | None  # None for a model that has no modules.json
    prompts: dict[str, str]
    default_prompt_name: str | None


def read(name: str, subfolder: str, hub_options: HubOptions) -> ModelFiles:
    folder = fetch(name, subfolder, hub_options)
    modules = _document(folder, MODULES, "modules")
    if not modules:  # the library then ignores the other files too
        return ModelFiles(subfolder, None, *_prompts(folder, {}))
    prompts = _prompts(folder, _document(folder, PROMPTS, "prompts"))
    if inner := modules[0]["path"]:
        subfolder = f"{subfolder}/{inner}" if subfolder else inner
        folder = fetch(name, subfolder, hub_options)
    found = (_document(folder, file, "transformer") for file in _TRANSFORMER)
    return ModelFiles(subfolder, next(filter(None, found), {}), *prompts)


def checked(data: bytes, path: str, definition: str) -> Any:
    document = parse_json(data, path)
    for pointer, problem in schema.misfits(document, "embedding", definition):
        raise SpecError(path, pointer, problem)
    return document


def fetch(name: str, subfolder: str, hub_options: HubOptions) -> str:
    """The folder that has these files. Loading a tokenizer does not download them."""
    if not os.path.exists(name) and files.can_be_hub_name(name):
        from isotok.source import hub

        # The hub's client warns if it finds none, so ask for files that are needed anyway, too.
        wanted = [MODULES, PROMPTS, *_TRANSFORMER, files.TOKENIZER, files.CONFIG]
        name = hub.download(name, subfolder=subfolder, wanted=wanted, **vars(hub_options))
    return os.path.join(name, subfolder)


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
