"""A fixture's tokenizer in a folder laid out as sentence-transformers saves a model."""

import json
import shutil

from support.data import FIXTURES

TRANSFORMER = "sentence_transformers.models.Transformer"
PROMPTS = {"prompts": {"query": "Query: ", "passage": "passage: ", "none": None}}


def write_model(folder, name="wordpiece", path="", prompts=PROMPTS, config=None, **settings):
    """`settings` go to sentence_bert_config.json, and `config` to config.json."""
    shutil.copytree(FIXTURES / name, folder / path, dirs_exist_ok=True)
    documents = {
        folder / "modules.json": [{"idx": 0, "name": "0", "path": path, "type": TRANSFORMER}],
        folder / "config_sentence_transformers.json": prompts,
        folder / path / "sentence_bert_config.json": settings,
        folder / path / "config.json": {"model_type": "bert", **(config or {})},
    }
    for file, document in documents.items():
        file.write_text(json.dumps(document), encoding="utf-8")
    return folder
