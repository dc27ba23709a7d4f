"""What a model's inputs are made from, and the files of a folder that gives the same inputs.

The settings of `sentence-transformers` are copied as they are. The rest goes into isotok's own
file: the caller's arguments, and what counts in a `config.json`, which belongs to the weights.
"""

import json
import os
import posixpath
from dataclasses import dataclass, field
from typing import Any

from isotok.embedding import files, model_types, rules
from isotok.embedding.files import MODULES, SAVED, STATIC_TOKENIZER, ModelFiles
from isotok.embedding.tasks import Loader
from isotok.errors import SpecError
from isotok.loading.rules import load
from isotok.loading.save import files_for, refuse_stale_templates
from isotok.saving import Folder, write_folder
from isotok.source import Source
from isotok.source.files import MODEL_CONFIG, TOKENIZER


@dataclass(frozen=True)
class Origin:
    """It is all in memory. Paths are within the model's folder."""

    documents: dict[str, bytes | None] = field(default_factory=dict)  # None: it must not exist
    tokenizers: dict[str, Source] = field(default_factory=dict)  # by folder
    saved: dict[str, Any] = field(default_factory=dict)  # the content of isotok's own file

    def contents(self, folder: Folder, inexact: bool) -> dict[str, bytes]:
        contents = {name: data for name, data in self.documents.items() if data is not None}
        for inner, source in self.tokenizers.items():
            written = files_for(load(source, inexact), os.path.join(folder, inner), inexact)
            refuse_stale_templates(os.path.join(folder, inner), written)
            contents |= {posixpath.join(inner, name): data for name, data in written.items()}
        saved = {"version": 1} | {key: value for key, value in self.saved.items() if value}
        return contents | {SAVED: (json.dumps(saved, indent=2) + "\n").encode()}

    def leftovers(self, folder: Folder) -> list[str]:
        """The settings in `folder` that this model lacks. Only isotok's own may be removed."""
        absent = (name for name, data in self.documents.items() if data is None)
        found = [name for name in absent if os.path.lexists(os.path.join(folder, name))]
        if found and not _has(folder, SAVED):
            path = os.path.join(folder, found[0])
            raise FileExistsError(f"{path} would pass for this model's settings; remove it")
        return found

    def save(self, folder: Folder, inexact: bool) -> list[str]:
        contents = self.contents(folder, inexact)
        main = TOKENIZER if TOKENIZER in contents else MODULES
        return write_folder(folder, contents, self.leftovers(folder), main)


def of_loader(loader: Loader, arguments: dict[str, Any]) -> Origin:
    """After it has loaded the model. `arguments` are those of the caller that change the arrays."""
    model = loader.model
    origin = Origin(dict(model.documents), {}, {"arguments": arguments, "configs": {}})
    for module in model.first.leaves():
        inner = model.within(module.folder)
        if module.kind == "StaticEmbedding":
            origin.documents[posixpath.join(inner, TOKENIZER)] = loader.static_file(module)
        elif module.has_tokenizer:
            origin.tokenizers[inner] = loader.source(module)
        if module.kind == "Transformer" or module.model_config:
            origin.saved["configs"][inner] = model_types.what_counts(loader.model_config(module))
    return origin


def beside_tokenizer(
    source: Source, folder: Folder, inexact: bool
) -> tuple[dict[str, bytes], list[str]]:
    """The files to write and to remove when the tokenizer of `source` is converted into `folder`.

    Most models are not for embedding, so nothing is loaded, and a refusal is only passed on.
    """
    if source.is_single_file:
        origin = Origin({MODULES: None})
    else:
        try:
            origin = _unloaded(files.read(source.name, revision=source.commit), source)
        except SpecError as error:
            place = f"{os.path.basename(error.file)} {error.pointer}".strip()
            origin = Origin({MODULES: None}, saved={"refusal": f"{place}: {error.problem}"})
    is_other_model = not _has(folder, SAVED) and _has(folder, MODULES, MODEL_CONFIG)
    if not any(origin.documents.values()):
        if is_other_model:  # its own settings go on counting
            return {}, []
        if not any(origin.saved.values()):
            return {}, [*origin.leftovers(folder), *([SAVED] if _has(folder, SAVED) else [])]
    return origin.contents(folder, inexact), origin.leftovers(folder)


def _unloaded(model: ModelFiles, top: Source) -> Origin:
    """Without `top`, the tokenizer in the model's own folder."""
    loader = Loader(top.name, model, {}, top.as_written, "auto", None)
    saved: dict[str, Any] = {"arguments": model.arguments, "configs": {}, "base_models": {}}
    origin = Origin(dict(model.documents), {}, saved)
    if not model.has_settings:
        saved["truncation"] = rules.last_truncation(top)
    for module in model.first.leaves():
        inner = module.folder
        if module.kind == "StaticEmbedding":
            # It runs as written, truncation and all, so the converted file cannot stand in for it.
            saved["has_static_tokenizer"] = saved.get("has_static_tokenizer") or not inner
            name = posixpath.join(inner, TOKENIZER) if inner else STATIC_TOKENIZER
            origin.documents[name] = loader.static_file(module)
        elif module.has_tokenizer and inner:
            origin.tokenizers[inner] = loader.source(module)
        if module.base_model:
            saved["base_models"][inner] = module.base_model
        elif config := model_types.what_counts(module.model_config):
            saved["configs"][inner] = config
    return origin


def _has(folder: Folder, *names: str) -> bool:
    return any(os.path.lexists(os.path.join(folder, name)) for name in names)
