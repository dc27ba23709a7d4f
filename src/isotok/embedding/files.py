"""Read the files in which `sentence-transformers` keeps a model's settings."""

import os
import posixpath
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from isotok.embedding import colbert, routes
from isotok.errors import SpecError
from isotok.source import files, hub
from isotok.source.snapshot import Snapshot, tokenizer_gaps
from isotok.spec import schema
from isotok.spec.documents import parse_json
from isotok.spec.problems import below, shown

MODULES = "modules.json"
PROMPTS = "config_sentence_transformers.json"
ADAPTER = "adapter_config.json"
EMPTY_PROMPTS = {"query": "", "document": ""}  # every model knows these names
_FAMILIES = ("bert", "roberta", "distilbert", "camembert", "albert", "xlm-roberta", "xlnet")
_TRANSFORMER = [f"sentence_{family}_config.json" for family in _FAMILIES]
_OLD_NAMES = {"MLMTransformer": "Transformer", "Asym": "Router"}
# For each class of module, the files that may hold its settings. The first with any counts.
_CONFIGS = {
    "Transformer": _TRANSFORMER,
    "Router": ["router_config.json", "config.json"],
    "WordEmbeddings": ["wordembedding_config.json"],
    "BoW": ["config.json"],
}
_DEEPEST_ROUTER = 8


@dataclass(frozen=True)
class ModuleFiles:
    kind: str  # the name of its class
    folder: str  # below the model's root
    config: dict[str, Any]
    path: str  # of the config, for messages
    routes: "dict[str, ModuleFiles]" = field(default_factory=dict)


@dataclass(frozen=True)
class ModelFiles:
    root: str  # the model's folder, or its snapshot in the hub's cache
    has_settings: bool  # false for a bare model of `transformers`
    has_modules: bool  # false for Stanford's ColBERT too
    first: ModuleFiles  # only this module sees text
    prompts: dict[str, str]
    default_prompt_name: str | None
    prefixes: list[str]  # ColBERT's marks of a query and a document


def read(name: str, subfolder: str = "", **hub_options: Any) -> ModelFiles:
    """For a hub name, this also fetches the tokenizer, so that both are of one commit."""
    root = hub.locate(name, subfolder, _gaps, **hub_options)
    return _Reader(root, lambda file: os.path.lexists(os.path.join(root, file))).model(subfolder)


def checked(data: bytes, path: str, definition: str) -> Any:
    return _fitting(parse_json(data, path), path, definition)


def _fitting(document: Any, path: str, definition: str, at: str = "") -> Any:
    for pointer, problem in schema.misfits(document, "embedding", definition, at):
        raise SpecError(path, pointer, problem)
    return document


def _gaps(snapshot: Snapshot, subfolder: str) -> list[str]:
    """Loading a tokenizer does not fetch these files, so a cache that lacks them proves nothing."""
    if snapshot.lacks(subfolder + MODULES):
        usual = (subfolder + file for file in (MODULES, PROMPTS, *_TRANSFORMER))
        return list(filter(snapshot.lacks, usual))
    reader = _Reader(snapshot.folder, snapshot.has)
    try:
        reader.model(subfolder)
    except FileNotFoundError:
        if not any(map(snapshot.lacks, reader.wanted)):
            raise
    # Only `sentence-transformers` fetches the later modules, and it asks for these files first.
    is_whole = not snapshot.records_absence and any(map(snapshot.has, reader.later_configs))
    gaps = [] if is_whole else list(filter(snapshot.lacks, reader.wanted))
    for folder in reader.tokenizer_folders:
        gaps += tokenizer_gaps(snapshot, hub.prefix_of(folder))
    return list(dict.fromkeys(gaps))


class _Reader:
    """It notes what it looks for, so that the same walk tells what to fetch from the hub."""

    def __init__(self, root: str, exists: Callable[[str], bool]) -> None:
        self._root, self._exists = root, exists
        self.wanted: list[str] = []
        self.tokenizer_folders: list[str] = []
        self.later_configs: list[str] = []

    def model(self, folder: str) -> ModelFiles:
        if modules := self._document(folder, MODULES, "modules"):
            settings = self._document(folder, PROMPTS, "prompts")
            first = self._module(modules[0]["type"], _below(folder, modules[0]["path"]))
            later = (_below(folder, str(module.get("path"))) for module in modules[1:])
            self.later_configs = [_below(inner, files.MODEL_CONFIG) for inner in later]
        else:  # the library then ignores its other files too
            config = self._want_transformer(folder)
            first = ModuleFiles("Transformer", folder, {}, self._path(folder, files.MODEL_CONFIG))
            settings = {}
            if config.get("model_type") == "model2vec":  # as `StaticEmbedding.from_model2vec`
                first, settings = replace(first, kind="StaticEmbedding"), {"prompts": {}}
            elif "HF_ColBERT" in (config.get("architectures") or ()):
                metadata = self._document(folder, "artifact.metadata", "stanford")
                settings = colbert.from_stanford(metadata)
        prompts = {name: prompt or "" for name, prompt in settings.get("prompts", {}).items()}
        prompts, prefixes = EMPTY_PROMPTS | prompts, {}
        if colbert.is_pylate(settings):
            prefixes = colbert.prefixes(settings)
            for name, prefix in prefixes.items():
                prompts[name] = prefix + prompts[name].removeprefix(prefix)
            first = replace(first, config=colbert.transformer_defaults(settings) | first.config)
        default = settings.get("default_prompt_name")
        if default is not None and default not in prompts:
            problem = f"found {shown(default)}; expected one of {', '.join(map(shown, prompts))}"
            raise SpecError(self._path(folder, PROMPTS), "/default_prompt_name", problem)
        has_settings, marks = bool(modules or settings), list(prefixes.values())
        return ModelFiles(self._root, has_settings, bool(modules), first, prompts, default, marks)

    def _module(self, class_name: str, folder: str, depth: int = 0) -> ModuleFiles:
        kind = class_name.rpartition(".")[2]
        kind = _OLD_NAMES.get(kind, kind)
        module = ModuleFiles(kind, folder, *self._config(kind, folder))
        if kind == "Router":
            return self._with_routes(module, depth)
        if kind == "Transformer":
            self._want_transformer(folder)
        elif kind == "StaticEmbedding":
            self.wanted.append(_below(folder, files.TOKENIZER))
        elif module.config.get("tokenizer_class", "").endswith("WhitespaceTokenizer"):
            file = "whitespacetokenizer_config.json"
            if not (words := self._document(folder, file, "words")):
                raise FileNotFoundError(f"{self._path(folder, file)} is missing")
            return replace(module, config=module.config | {"words": words})
        elif kind != "BoW":
            self.tokenizer_folders.append(folder)
        return module

    def _config(self, kind: str, folder: str) -> tuple[dict[str, Any], str]:
        names = _CONFIGS.get(kind, [])
        for name in names:
            if config := self._document(folder, name, kind):
                return config, self._path(folder, name)
        path = self._path(folder, names[0] if names else "")
        if names and kind != "Transformer":
            raise FileNotFoundError(f"{path} is missing, and a {kind} module needs it")
        return {}, path

    def _with_routes(self, router: ModuleFiles, depth: int) -> ModuleFiles:
        if depth == _DEEPEST_ROUTER:
            raise SpecError(router.path, "", f"routers are nested more than {depth} deep")
        for route, module_id in routes.first_modules(router.config).items():
            class_name = router.config["types"].get(module_id)
            _fitting(class_name, router.path, "class", below("/types", module_id))
            folder = _below(router.folder, module_id)
            router.routes[route] = self._module(class_name, folder, depth + 1)
        return router

    def _want_transformer(self, folder: str) -> Any:
        self.tokenizer_folders.append(folder)
        config = self._document(folder, files.MODEL_CONFIG, "model")
        if not config:  # an adapter has none, and names its base model
            self.wanted.append(_below(folder, ADAPTER))
        return config

    def _document(self, folder: str, file: str, definition: str) -> Any:
        self.wanted.append(_below(folder, file))
        if not self._exists(_below(folder, file)):
            return {}
        path = self._path(folder, file)
        return checked(files.read(path), path, definition)

    def _path(self, folder: str, file: str) -> str:
        return os.path.join(self._root, _below(folder, file))


def _below(folder: str, name: str) -> str:
    path = posixpath.normpath(posixpath.join(folder, name))
    return "" if path == "." else path
