"""From a model's files to its input module for each task."""

from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np

from isotok.embedding import colbert, model_types, routes, rules
from isotok.embedding.files import ModelFiles, ModuleFiles
from isotok.embedding.modules.base import Module
from isotok.embedding.modules.chat import Chat
from isotok.embedding.modules.static import Static
from isotok.embedding.modules.transformer import Expansion, Transformer
from isotok.embedding.modules.words import BagOfWords, WordEmbeddings, WordList
from isotok.errors import SpecError
from isotok.source import Source, files
from isotok.spec.problems import shown
from isotok.tokenizer import Tokenizer, from_source

Tasks: TypeAlias = dict[str | None, Module]  # None is for a call that names no task
OTHER = ""  # stands for each task that has no entry

_SIZES = ("padding", "truncation", "max_length", "return_tensors")
_NO_TEMPLATE = {"add_bos_token": False, "add_eos_token": False}


def for_all(module: Module) -> Tasks:
    return {None: module, OTHER: module}


@dataclass(frozen=True)
class Loader:
    name: str
    model: ModelFiles
    hub_options: dict[str, Any]
    as_written: bool
    engine: str
    threads: int | None
    # Each is read once, so that what is saved later is what was loaded.
    _sources: dict[str, Source] = field(default_factory=dict)
    _static_files: dict[str, bytes] = field(default_factory=dict)
    _model_configs: dict[str, dict[str, Any]] = field(default_factory=dict)

    def tasks(self, module: ModuleFiles) -> Tasks:
        match module.kind:
            case "Router":
                return self._routed(module)
            case "Transformer":
                return self._transformer(module)
            case "StaticEmbedding":
                return for_all(self._static(module))
            case "SparseStaticEmbedding":
                tok, options = self._start(self.source(module)), {"add_special_tokens": False}
                limit = rules.limit_of(tok)
                return for_all(Transformer(tokenizer=tok, max_length=limit, options=options))
            case "WordEmbeddings":
                return for_all(self._word_embeddings(module))
            case _:
                return for_all(_bag_of_words(module.config))

    def source(self, module: ModuleFiles) -> Source:
        """The module's tokenizer, with the arguments that the module loads it with."""
        if module.folder not in self._sources:
            source = Source.in_folder(self.name, self.model.root, module.folder, self.as_written)
            self._sources[module.folder] = source.replace(rules.overrides_of(module))
        return self._sources[module.folder]

    def static_file(self, module: ModuleFiles) -> bytes:
        if module.path not in self._static_files:
            self._static_files[module.path] = files.read(module.path)
        return self._static_files[module.path]

    def model_config(self, module: ModuleFiles) -> dict[str, Any]:
        if module.folder not in self._model_configs:
            self._model_configs[module.folder] = model_types.model_config(module, self.hub_options)
        return self._model_configs[module.folder]

    def _start(self, source: Source) -> Tokenizer:
        return from_source(source, self.engine, self.threads)

    def _routed(self, router: ModuleFiles) -> Tasks:
        by_route = {route: self.tasks(module) for route, module in router.routes.items()}
        tasks: Tasks = {}
        for task in (None, OTHER, "query", "document", *routes.named_tasks(router.config)):
            inner = by_route.get(routes.route_of(router.config, task) or "", {})
            if module := inner.get(task, inner.get(OTHER)):
                tasks[task] = module
        if not tasks:
            raise SpecError(router.path, "/structure", "found no route that takes text")
        return tasks

    def _static(self, module: ModuleFiles) -> Static:
        """The library reads tokenizer.json alone, so here its stored truncation does apply."""
        contents = {files.TOKENIZER: self.static_file(module)}
        source = Source(self.name, contents, {files.TOKENIZER: module.path}, as_written=True)
        tok = self._start(source.replace(_NO_TEMPLATE))
        return Static(tokenizer=tok, max_length=rules.stored_limit(source))

    def _word_embeddings(self, module: ModuleFiles) -> WordEmbeddings:
        limit = module.config.get("max_seq_length", 1_000_000)
        if stated := module.config.get("words"):
            words = WordList(stated["vocab"], stated["stop_words"], stated.get("do_lower_case"))
            return WordEmbeddings(tokenizer=None, max_length=limit, words=words)
        return WordEmbeddings(tokenizer=self._start(self.source(module)), max_length=limit)

    def _transformer(self, module: ModuleFiles) -> Tasks:
        config, overrides = module.config, rules.overrides_of(module)
        source = self.source(module)
        tok = self._start(rules.lowercasing(source) if config.get("do_lower_case") else source)
        tok = colbert.with_markers(tok, self.model.prefixes.values())
        model = self.model_config(module)
        positions = model_types.positions(
            model, config.get("config_args", config.get("config_kwargs", {}))
        )
        limit = rules.limit_of(tok, None if "model_max_length" in overrides else positions)
        # Pairs are for a `CrossEncoder`, which reads a bare language model's last position.
        is_causal = (model.get("architectures") or [""])[0].endswith("ForCausalLM")
        pads_pairs_left = is_causal and not self.model.has_modules
        plain = Transformer(tokenizer=tok, max_length=limit, pads_pairs_left=pads_pairs_left)
        messages = config.get("modality_config", {}).get("message")
        if not self.model.has_modules and tok.chat_template is not None:
            messages = {}
        if messages is not None:
            plain = _as_chat(plain, module, source, model, messages.get("format", "auto"))
        usual = _for_task(plain, module, None)
        plain = replace(plain, without_task=usual)
        return for_all(usual) | {
            task: _for_task(plain, module, task) for task in ("query", "document")
        }


def _as_chat(
    plain: Transformer, module: ModuleFiles, source: Source, model: dict[str, Any], form: str
) -> Chat:
    if model_types.has_processor(model):
        problem = (
            "this model's messages go through a processor for images or audio, which isotok does "
            "not reproduce"
        )
        raise SpecError(source.path(files.MODEL_CONFIG), "/model_type", problem)
    if module.config.get("query_expansion"):
        problem = "queries that go through a chat template cannot be expanded"
        raise SpecError(module.path, "/query_expansion", problem)
    if form == "auto":
        form = model_types.message_format(model, plain.tokenizer.chat_template)
    stated = _processing(module, "chat_template")
    variables = {key: stated[key] for key in stated.keys() - {*_SIZES, "restore_suffix"}}
    return Chat(
        **vars(plain),
        variables=variables,
        is_structured=form != "flat",
        restores_suffix=stated.get("restore_suffix", True),
    )


def _for_task(plain: Transformer, module: ModuleFiles, task: str | None) -> Transformer:
    """The arguments of the tokenizer's call. The later of these sources wins."""
    text, common = _processing(module, "text"), _processing(module, "common")
    expansion = _expansion(plain.tokenizer, module) if task == "query" else None
    length = module.config.get(f"{task}_length")
    if expansion and length is not None and length < expansion.length:
        problem = f"found {length}; expected at least the expansion's {expansion.length}"
        raise SpecError(module.path, "/query_length", problem)
    options = {"padding": True, "truncation": True, "max_length": length} | text
    if expansion and expansion.is_fixed:
        options |= {"padding": "max_length", "max_length": expansion.length}
    if isinstance(plain, Chat):
        stated = _processing(module, "chat_template")
        options |= {key: stated[key] for key in _SIZES if key in stated}
        if length is None and "max_length" not in text | stated:
            options["max_length"] = common.get("max_length")
    else:
        options |= common
    options["max_length"] = options["max_length"] or plain.max_length
    truncates = options["truncation"] not in (False, None, "do_not_truncate")
    limit = options["max_length"] if truncates else None
    return replace(plain, max_length=limit, options=options, expansion=expansion)


def _processing(module: ModuleFiles, group: str) -> dict[str, Any]:
    return (module.config.get("processing_kwargs") or {}).get(group) or {}


def _expansion(tok: Tokenizer, module: ModuleFiles) -> Expansion | None:
    if not (stated := module.config.get("query_expansion")):
        return None
    token = stated.get("token") or tok.mask_token or tok.eos_token
    if token is None or not colbert.has_token(tok, token):
        problem = f"found {shown(token)}; expected a token of the vocabulary to fill queries with"
        raise SpecError(module.path, "/query_expansion/token", problem)
    is_fixed = stated["strategy"] == "fixed"
    token_id = tok.convert_tokens_to_ids(token)
    return Expansion(stated["length"], token_id, bool(stated.get("attend")), is_fixed)


def _bag_of_words(config: dict[str, Any]) -> BagOfWords:
    words, stated = list(dict.fromkeys(config["vocab"])), config.get("word_weights", {})
    unknown = config.get("unknown_word_weight", 1)
    weights = [stated.get(word, stated.get(word.lower(), unknown)) for word in words]
    return BagOfWords(
        tokenizer=None,
        max_length=None,
        words=WordList(words, (), lowers=False),
        weights=np.array(weights, np.float32),
        counts_repeats=config.get("cumulative_term_frequency", True),
    )
