"""Read the files in which `sentence-transformers` keeps a model's settings."""

import os
import posixpath
from collections.abc import Callable, Iterator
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
SAVED = "isotok_embedding.json"  # see origin.py
STATIC_TOKENIZER = "static_tokenizer.json"  # the original, beside a converted tokenizer.json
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
    model_config: dict[str, Any] = field(default_factory=dict)  # a Transformer's config.json
    base_model: str | None = None  # an adapter has no such file, and names this

    @property
    def has_tokenizer(self) -> bool:
        """Whether it loads one as `transformers` does."""
        return self.kind not in ("Router", "StaticEmbedding", "BoW") and "words" not in self.config

    def leaves(self) -> "Iterator[ModuleFiles]":
        """The modules that see text."""
        if self.kind != "Router":
            yield self
        for module in self.routes.values():
            yield from module.leaves()


@dataclass(frozen=True)
class ModelFiles:
    root: str  # the model's folder, or its snapshot in the hub's cache
    has_settings: bool  # false for a bare model of `transformers`
    has_modules: bool  # false for Stanford's ColBERT too
    first: ModuleFiles  # only this module sees text
    prompts: dict[str, str]
    default_prompt_name: str | None
    prefixes: dict[str, str]  # ColBERT's marks of a query and a document
    folder: str  # the subfolder that was asked for
    documents: dict[str, bytes | None]  # the files of settings, `within` it; None if absent
    arguments: dict[str, Any]  # those of `from_pretrained` with which it was saved

    def within(self, path: str) -> str:
        return _within(self.folder, path)


def read(name: str, subfolder: str = "", **hub_options: Any) -> ModelFiles:
    """For a hub name, this also fetches the tokenizer, so that both are of one commit."""
    root = hub.locate(name, subfolder, _gaps, **hub_options)
    return _Reader(root, subfolder, lambda file: os.path.lexists(os.path.join(root, file))).model()


def saved_in(folder: str) -> dict[str, Any]:
    """The content of isotok's own file, which few folders have."""
    path = os.path.join(folder, SAVED)
    return dict(checked(files.read(path), path, "saved")) if os.path.lexists(path) else {}


def checked(data: bytes, path: str, definition: str) -> Any:
    return _fitting(parse_json(data, path), path, definition)


def _fitting(document: Any, path: str, definition: str, at: str = "") -> Any:
    for pointer, problem in schema.misfits(document, "embedding", definition, at):
        raise SpecError(path, pointer, problem)
    return document


def _gaps(snapshot: Snapshot, subfolder: str) -> list[str]:
    """Loading a tokenizer does not fetch these files, so a cache that lacks them proves nothing."""
    if snapshot.listing is not None and snapshot.lacks(subfolder + SAVED):
        return [subfolder + SAVED]  # no other program asks for it, so only a listing tells
    if snapshot.lacks(subfolder + MODULES):
        usual = (subfolder + file for file in (MODULES, PROMPTS, *_TRANSFORMER))
        return list(filter(snapshot.lacks, usual))
    reader = _Reader(snapshot.folder, subfolder, snapshot.has)
    try:
        reader.model()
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

    def __init__(self, root: str, folder: str, exists: Callable[[str], bool]) -> None:
        self._root, self._folder, self._exists = root, folder, exists
        self._saved = saved_in(os.path.join(root, folder)) if exists(_below(folder, SAVED)) else {}
        self._documents: dict[str, bytes | None] = {}
        self.wanted: list[str] = []
        self.tokenizer_folders: list[str] = []
        self.later_configs: list[str] = []

    def model(self) -> ModelFiles:
        folder = self._folder
        if refusal := self._saved.get("refusal"):
            problem = f"the model that this was converted from is refused for embedding: {refusal}"
            raise SpecError(self._path(folder, SAVED), "/refusal", problem)
        if modules := self._document(folder, MODULES, "modules"):
            settings = self._document(folder, PROMPTS, "prompts")
            first = self._module(modules[0]["type"], _below(folder, modules[0]["path"]))
            later = (_below(folder, str(module.get("path"))) for module in modules[1:])
            self.later_configs = [_below(inner, files.MODEL_CONFIG) for inner in later]
        else:  # the library then ignores its other files too
            first = ModuleFiles("Transformer", folder, {}, self._path(folder, files.MODEL_CONFIG))
            first, settings = self._with_model(first), {}
            config = first.model_config
            if config.get("model_type") == "model2vec":  # as `StaticEmbedding.from_model2vec`
                first = self._static(replace(first, kind="StaticEmbedding"))
                settings = {"prompts": {}}
            elif "HF_ColBERT" in (config.get("architectures") or ()):
                metadata = self._document(folder, "artifact.metadata", "stanford")
                settings = colbert.from_stanford(metadata)
        prompts = {name: prompt or "" for name, prompt in settings.get("prompts", {}).items()}
        prompts, prefixes = EMPTY_PROMPTS | prompts, {}
        if colbert.is_pylate(settings):
            prefixes = colbert.prefixes(settings)
            prompts = colbert.marked(prompts, prefixes)
            first = replace(first, config=colbert.transformer_defaults(settings) | first.config)
        default = settings.get("default_prompt_name")
        if default is not None and default not in prompts:
            problem = f"found {shown(default)}; expected one of {', '.join(map(shown, prompts))}"
            raise SpecError(self._path(folder, PROMPTS), "/default_prompt_name", problem)
        arguments = self._saved.get("arguments", {})
        return ModelFiles(
            root=self._root,
            has_settings=bool(modules or settings or arguments),
            has_modules=bool(modules),
            first=first,
            prompts=prompts,
            default_prompt_name=default,
            prefixes=prefixes,
            folder=folder,
            documents=self._documents,
            arguments=arguments,
        )

    def _module(self, class_name: str, folder: str, depth: int = 0) -> ModuleFiles:
        kind = class_name.rpartition(".")[2]
        kind = _OLD_NAMES.get(kind, kind)
        module = ModuleFiles(kind, folder, *self._config(kind, folder))
        if kind == "Router":
            return self._with_routes(module, depth)
        if kind == "Transformer":
            return self._with_model(module)
        if kind == "StaticEmbedding":
            return self._static(module)
        if module.config.get("tokenizer_class", "").endswith("WhitespaceTokenizer"):
            file = "whitespacetokenizer_config.json"
            if not (words := self._document(folder, file, "words")):
                raise FileNotFoundError(f"{self._path(folder, file)} is missing")
            return replace(module, config=module.config | {"words": words})
        if kind != "BoW":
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

    def _static(self, module: ModuleFiles) -> ModuleFiles:
        """Its `path` is that of its tokenizer's file."""
        is_apart = self._saved.get("has_static_tokenizer") and not self._within(module.folder)
        file = STATIC_TOKENIZER if is_apart else files.TOKENIZER
        self.wanted.append(_below(module.folder, file))
        return replace(module, path=self._path(module.folder, file))

    def _with_model(self, module: ModuleFiles) -> ModuleFiles:
        folder, inner = module.folder, self._within(module.folder)
        self.tokenizer_folders.append(folder)
        config = self._saved.get("configs", {}).get(inner)
        base = self._saved.get("base_models", {}).get(inner)
        if config is None and base is None:
            config = self._parsed(folder, files.MODEL_CONFIG, "model")[1]
            if not config:
                base = self._parsed(folder, ADAPTER, "adapter")[1].get("base_model_name_or_path")
        return replace(module, model_config=config or {}, base_model=base)

    def _document(self, folder: str, file: str, definition: str) -> Any:
        """A file of settings, which a copy of the model needs too."""
        data, document = self._parsed(folder, file, definition)
        self._documents[self._within(_below(folder, file))] = data
        return document

    def _parsed(self, folder: str, file: str, definition: str) -> tuple[bytes | None, Any]:
        self.wanted.append(_below(folder, file))
        if not self._exists(_below(folder, file)):
            return None, {}
        data = files.read(path := self._path(folder, file))
        return data, checked(data, path, definition)

    def _within(self, path: str) -> str:
        return _within(self._folder, path)

    def _path(self, folder: str, file: str) -> str:
        return os.path.join(self._root, _below(folder, file))


def _within(folder: str, path: str) -> str:
    return _below("", posixpath.relpath(f"/{path}", f"/{folder}"))


def _below(folder: str, name: str) -> str:
    path = posixpath.normpath(posixpath.join(folder, name))
    return "" if path == "." else path
