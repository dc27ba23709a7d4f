"""Refuse a vocabulary that has lost its end. A list of lines shows no sign of that by itself."""

from isotok import formats
from isotok.errors import SpecError
from isotok.formats.file import File
from isotok.loading.config import Configs, Document
from isotok.loading.options import gather
from isotok.loading.tokens import content
from isotok.source import files
from isotok.spec.models import Model

_LISTS = ("bert", "tiktoken", "rwkv")
# An embedding matrix is padded to a multiple of one of these.
_UNITS = (*(2**power for power in range(11)), 10, 100, 1000)
_SPARE = 1 / 500  # of its rows may be for special tokens that no file lists


def refuse_shortfall(file: File, model: Model, configs: Configs, overrides: Document) -> None:
    model_config = overrides.get("config") or configs.model
    stated = model_config.get("vocab_size")
    if type(stated) is not int or formats.recognise(file) not in _LISTS:
        return
    added = set(map(content, gather(configs, None, {}, overrides).listed)) - model.vocab.keys()
    found = max(model.vocab.values(), default=-1) + 1 + len(added)
    padding = max(unit for unit in _UNITS if stated % unit == 0) - 1
    if found + padding < stated - int(min(stated, 2**32) * _SPARE):
        mended = {key: model_config[key] for key in model_config.keys() & {"model_type"}}
        raise SpecError(
            file.path,
            "",
            f"found {found:,} tokens, but {files.MODEL_CONFIG} has a vocab_size of {stated:,}, "
            "so the file seems cut off; download it again. If it is whole, correct vocab_size, "
            f"or pass config={mended | {'vocab_size': found}}",
        )
