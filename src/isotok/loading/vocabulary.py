"""The one place where a source's vocabulary file is chosen and read."""

from dataclasses import replace

from isotok import formats
from isotok.errors import SpecError
from isotok.formats.file import File, Opened
from isotok.importing import import_lock
from isotok.loading.classes import GENERIC
from isotok.loading.config import Configs, Document
from isotok.loading.keys import ROLES
from isotok.loading.options import gather
from isotok.loading.registry import registry
from isotok.loading.shortfall import refuse_shortfall
from isotok.loading.stored import Stored
from isotok.source import Source, files
from isotok.spec.read import read_tokenizer

# `transformers` takes the first of these that is there, whatever file the class names.
_FOR_ANY_CLASS = ("tekken.json", "tiktoken.model", "tokenizer.model")


def open_vocabulary(configs: Configs, class_name: str, overrides: Document) -> Stored:
    file, stored = _open(configs, class_name, overrides)
    if files.TOKENIZER not in configs.source.files:
        refuse_shortfall(file, stored.file.spec.model, configs, overrides)
    return stored


def refuse_differences(opened: Opened, source: Source) -> None:
    if opened.differences:
        raise SpecError(
            source.path(files.TOKENIZER),
            "",
            f"isotok cannot give the results of this file's own library: "
            f"{'; '.join(opened.differences)}. Load the model's folder for those of transformers, "
            "or accept the difference with `isotok convert --inexact`",
        )


def _open(configs: Configs, class_name: str, overrides: Document) -> tuple[File, Stored]:
    source = configs.source
    for name in source.files.keys() & {files.TOKENIZER, files.OTHER_FORMAT}:
        file = _file(configs, name, files.COMPANION, overrides)
        return file, _as_written(file)
    present = files.vocabularies(source.files)
    if not source.as_written:
        own = registry()["vocabularies"].get(class_name, {}).get("file")
        wanted = [*_FOR_ANY_CLASS, own, "encoder.json" if own == "vocab.json" else ""]
        for name in filter(present.__contains__, wanted):
            with import_lock:
                from isotok.loading import converters

            file = _file(configs, name, files.companion_of(name), overrides)
            stated = gather(configs, None, {}, overrides)
            return file, converters.convert(name, file, class_name, stated)
        if class_name != GENERIC:
            raise FileNotFoundError(
                f"{source.name!r} has no {own or files.TOKENIZER}, which {class_name} needs; "
                f"pass as_written=True to run its {present[0]}"
            )
    file = _file(configs, present[0], files.companion_of(present[0]), overrides)
    return file, _as_written(file)


def _file(configs: Configs, name: str, companion: str | None, overrides: Document) -> File:
    source = configs.source
    beside = None
    if companion and companion in source.files:
        beside = File(source.path(companion), source.files[companion])
    return File(source.path(name), source.files[name], configs.tokenizer | overrides, beside)


def _as_written(file: File) -> Stored:
    opened = None if file.path.endswith(files.TOKENIZER) else formats.read(file)
    if opened is None:
        if not file.path.endswith(".json"):
            formats.refuse_if_no_json(file)
        stored = read_tokenizer(file.data, file.path)
        return Stored(stored, Opened(stored.spec))
    vocab = opened.spec.model.vocab
    config = {k: v for k, v in opened.config.items() if k not in ROLES or v in vocab}
    return Stored.of(replace(opened, config=config))
