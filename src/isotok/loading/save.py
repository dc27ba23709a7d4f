"""Write a folder that gives the same ids here and in `transformers`.

The file holds the pipeline as it runs. The config names the original class if that class would
build the same pipeline again, and the generic class otherwise.
"""

import json
import os
import warnings
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from isotok.errors import SpecError
from isotok.formats import tiktoken
from isotok.loading.classes import GENERIC, choose_class
from isotok.loading.config import Document, keys_of_kind, read_configs
from isotok.loading.keys import ROLES
from isotok.loading.options import EXTRAS, OLD_EXTRAS, OTHER_ROLES
from isotok.loading.rules import Loaded, load
from isotok.saving import Contents, Folder, write_folder
from isotok.source import Source, files
from isotok.spec import Spec, decoders
from isotok.spec.added_tokens import numbered
from isotok.spec.byte_pairs import passes_for_bytes
from isotok.spec.models import BPE, Unigram
from isotok.spec.scores import read_scores
from isotok.spec.write import write_tokenizer

# Keys that are written into the file itself, restated in another form, or about one loading.
_LEFT_OUT = {
    *("add_bos_token", "add_eos_token", "fix_mistral_regex", "auto_map", "chat_template"),
    *(OLD_EXTRAS, OTHER_ROLES, "max_len", "use_fast", "trust_remote_code", "is_local"),
    *("name_or_path", "special_tokens_map_file", "tokenizer_file", "vocab_file", "merges_file"),
    *(tiktoken.PATTERN, tiktoken.SPECIALS, "config", "tokenizer_type", "code_revision"),
}
_SETTINGS = (
    *("model_max_length", "model_input_names", "padding_side", "truncation_side"),
    *("split_special_tokens", "clean_up_tokenization_spaces"),
)


def source_of(spec: Spec, config: Mapping[str, Any] = {}) -> Source:
    """A source that loads as `spec`. `config` is the content of a `tokenizer_config.json`."""
    return Source.of_bytes(write_tokenizer(spec), config)


def save(source: Source, folder: Folder, inexact: bool = False) -> list[str]:
    """Write the files, and return their paths."""
    contents = files_for(load(source, inexact), folder, inexact)
    refuse_stale_templates(folder, contents)
    return write_folder(folder, contents, main=files.TOKENIZER)


def refuse_stale_templates(folder: Folder, contents: Contents) -> None:
    for name in stale_templates(folder, contents):
        path = os.path.join(folder, name)
        raise FileExistsError(f"{path} would pass for this tokenizer's template; remove it")


def files_for(loaded: Loaded, folder: Folder, inexact: bool = False) -> dict[str, bytes]:
    """What to write. Raises if the `config.json` in `folder` would change the result."""
    folder = os.fspath(folder)
    class_name = GENERIC if loaded.options.as_written else loaded.settings["tokenizer_class"]
    contents = None if class_name == GENERIC else _as_class(loaded, class_name, folder)
    contents = contents or _as_generic(loaded, folder)
    if loaded.opened.saved_differences and not inexact:
        raise SpecError(
            loaded.options.configs.source.path(files.TOKENIZER),
            "",
            f"a tokenizer.json would give other ids: {'; '.join(loaded.opened.saved_differences)}. "
            "Keep using this file, or pass inexact=True",
        )
    return contents | _chat_templates(loaded)


def stale_templates(folder: Folder, contents: Contents) -> list[str]:
    """The files in `folder` that would pass for chat templates of the tokenizer in `contents`."""
    present = files.find(os.fspath(folder)) if files.TOKENIZER in contents else ()
    return [name for name in present if name.endswith(".jinja") and name not in contents]


def shadowed_vocabularies(folder: Folder, contents: Contents, source: Source) -> list[str]:
    """The files by which `folder` loads as another tokenizer, until `contents` take their place."""
    paths = files.find(os.fspath(folder)) if files.TOKENIZER in contents else {}
    own = source.files.values()
    return [name for name in files.vocabularies(paths) if files.read(paths[name]) not in own]


def _as_class(loaded: Loaded, class_name: str, folder: str) -> dict[str, bytes] | None:
    spec = loaded.spec
    if isinstance(spec.model, Unigram) and spec.model.literals:
        # The class reads the scores' digits in its own way, so the digits have to stay.
        spec = replace(spec, model=replace(spec.model, scores=read_scores(spec.model.literals)))
    contents = _contents(spec, _config(loaded, class_name))
    reloaded = load(_as_found_in(folder, contents)).spec
    return contents if _in_id_order(reloaded) == _in_id_order(loaded.spec) else None


def _as_generic(loaded: Loaded, folder: str) -> dict[str, bytes]:
    spec = loaded.opened.for_saving(loaded.spec)
    if loaded.opened.config.get("split_special_tokens") and loaded.settings["split_special_tokens"]:
        # `tokenizers` reads no config, and would find these in text. The config still lists them.
        own = set(loaded.opened.spec.added_tokens)
        spec = replace(spec, added_tokens=tuple(t for t in spec.added_tokens if t not in own))
    contents = _contents(_with_fixed_ids(spec), _config(loaded, GENERIC))
    choice = choose_class(read_configs(_as_found_in(folder, contents)))
    if choice.name != GENERIC:
        raise ValueError(
            f"{os.path.join(folder, choice.file)} has transformers use {choice.name}, which may "
            "give other ids than this tokenizer; save it to another folder"
        )
    return contents


def _with_fixed_ids(spec: Spec) -> Spec:
    """Loading numbers added tokens from the vocabulary's size, which moves those past a gap.

    Only an entry of the vocabulary keeps its id. One is made where no other text can reach it.
    """
    model, tokens = spec.model, spec.added_tokens
    moved = [t for t, loaded in zip(tokens, numbered(tokens, model), strict=True) if t != loaded]
    if not moved:
        return spec
    if isinstance(model, BPE) and spec.decoder == decoders.ByteLevel() and not spec.normalizer:
        new = [token for token in tokens if token.content not in model.vocab]
        moved = [token for token in new if token.single_word or passes_for_bytes(token.content)]
        if not moved:
            vocab = {**model.vocab, **{token.content: token.id for token in new}}
            return replace(spec, model=replace(model, vocab=vocab))
    raise ValueError(
        f"cannot save {moved[0].content!r} with its id {moved[0].id}: the vocabulary's ids have "
        "gaps, so loading would give it another; save without it, and add it after loading"
    )


def _in_id_order(spec: Spec) -> Spec:
    return replace(spec, added_tokens=tuple(sorted(spec.added_tokens, key=lambda token: token.id)))


def _as_found_in(folder: str, contents: dict[str, bytes]) -> Source:
    """A `config.json` that is already in the folder has a say in the choice of class."""
    paths = {name: path for name, path in files.find(folder).items() if name == files.MODEL_CONFIG}
    present = {name: files.read(path) for name, path in paths.items()}
    return Source(folder, present | contents, paths, as_written=False)


def _contents(spec: Spec, config: Document) -> dict[str, bytes]:
    text = json.dumps(config, indent=2, ensure_ascii=False) + "\n"
    return {files.CONFIG: text.encode(), files.TOKENIZER: write_tokenizer(spec)}


def _config(loaded: Loaded, class_name: str) -> Document:
    settings, options = loaded.settings, loaded.options
    left_out = {*_LEFT_OUT, *options.roles, *keys_of_kind("unimplemented")}
    stated = options.configs.tokenizer | options.overrides
    roles = {role: t for role, t in settings["special_tokens"].items() if _can_name(loaded, t)}
    return {
        **{key: value for key, value in stated.items() if key not in left_out},
        **{key: value for key, value in settings.items() if key in _SETTINGS},
        **dict.fromkeys(ROLES),
        **roles,
        EXTRAS: [token for token in settings["extra_special_tokens"] if _can_name(loaded, token)],
        "tokenizer_class": class_name,
        # With this key, `transformers` passes over older token files that the folder may have.
        "added_tokens_decoder": {token.id: token.stated() for token in loaded.spec.added_tokens},
    }


def _can_name(loaded: Loaded, token: str) -> bool:
    """On loading, a special token becomes an added token; here it need not be one."""
    if not token or any(token == added.content for added in loaded.spec.added_tokens):
        return True
    warnings.warn(
        f"{token!r} is not saved as a special token, since it is no added token and ids would "
        f"change; to keep it, save the result of with_tokens([{token!r}], special=True)",
        stacklevel=2,
    )
    return False


def _chat_templates(loaded: Loaded) -> dict[str, bytes]:
    stated = loaded.settings["chat_template"]
    templates = {"default": stated} if isinstance(stated, str) else stated or {}
    contents = {}
    for name, template in templates.items():
        if Path(name).name != name:
            raise ValueError(f"the chat template {name!r} cannot be saved under that name")
        file = files.CHAT_TEMPLATE if name == "default" else f"{files.NAMED_TEMPLATES}/{name}.jinja"
        contents[file] = template.encode()
    return contents
