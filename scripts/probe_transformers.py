"""Write the tables that isotok's loading rules take from the installed `transformers`.

Run it from the repository root when the pinned version changes. A test checks the result.
"""

import json
from importlib import import_module
from pathlib import Path

import transformers
from transformers.convert_slow_tokenizer import SLOW_TO_FAST_CONVERTERS
from transformers.models.auto import tokenization_auto as auto
from transformers.models.auto.configuration_auto import CONFIG_MAPPING, CONFIG_MAPPING_NAMES

TARGET = Path(__file__).parents[1] / "src/isotok/loading/registry.json"


def constant(model, name):
    return getattr(import_module(f"transformers.models.{model}.tokenization_{model}"), name)


def classes():
    """Each name that `transformers` resolves, with the name of the class that it stands for."""
    names = {*dir(transformers), *auto.TOKENIZER_MAPPING_NAMES.values(), *SLOW_TO_FAST_CONVERTERS}
    names = {name.removesuffix("Fast") for name in names if name} | {"BloomTokenizer"}
    names = {name for name in names if name.endswith(("Tokenizer", "Backend"))}
    names -= {"PilBackend"}  # an image processor, which resolves only where Pillow is installed
    found = {name: auto.tokenizer_class_from_name(name) for name in sorted(names)}
    return {name: cls.__name__ for name, cls in found.items() if cls is not None}


def model_types():
    """Each `model_type` that has a config class, with the type that this class reports."""
    return {name: CONFIG_MAPPING[name].model_type for name in sorted(CONFIG_MAPPING_NAMES)}


def vocabularies():
    """For each class, the file that it reads in place of tokenizer.json, and its kind of model."""
    found = {name: auto.tokenizer_class_from_name(name) for name in sorted({*classes().values()})}
    return {
        name: {
            "file": cls.vocab_files_names.get("vocab_file"),
            "model": getattr(cls.model, "__name__", None),
        }
        for name, cls in found.items()
        if cls is not None and issubclass(cls, transformers.TokenizersBackend)
    }


def registered():
    """The class of each model type, as it is where mistral-common is not installed."""
    usual = {"MistralCommonBackend": "TokenizersBackend"}
    return {kind: usual.get(cls, cls) for kind, cls in sorted(auto.TOKENIZER_MAPPING_NAMES.items())}


def probe():
    codes = list(constant("whisper", "LANGUAGES"))
    return {
        "version": 1,
        "transformers": transformers.__version__,
        "classes": classes(),
        "vocabularies": vocabularies(),
        "model_types": model_types(),
        "registered": registered(),
        "distrusted_types": sorted(auto.MODELS_WITH_INCORRECT_HUB_TOKENIZER_CLASS),
        "generic_names": auto.MODEL_IDS_TO_TOKENIZERS_BACKEND,
        "mbart_languages": constant("mbart", "FAIRSEQ_LANGUAGE_CODES"),
        "mbart50_languages": constant("mbart50", "FAIRSEQ_LANGUAGE_CODES"),
        "nllb_languages": constant("nllb", "FAIRSEQ_LANGUAGE_CODES"),
        "whisper_languages": {
            spelling: codes.index(code)
            for name, code in constant("whisper", "TO_LANGUAGE_CODE").items()
            for spelling in (code, name)
        },
        "esmc_vocabulary": constant("esmc", "SEQUENCE_VOCAB"),
    }


if __name__ == "__main__":
    rows = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in probe().items())
    TARGET.write_text("{\n" + ",\n".join(rows) + "\n}\n", encoding="utf-8")
