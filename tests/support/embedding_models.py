"""A fixture's tokenizer in a folder laid out as sentence-transformers saves a model."""

import json
import shutil

from support.data import FIXTURES

MODULES = "sentence_transformers.models."
TRANSFORMER = f"{MODULES}Transformer"
PROMPTS = {"prompts": {"query": "Query: ", "passage": "passage: ", "none": None}}
PYLATE = {
    "model_type": "ColBERT",
    "query_prefix": "##s ",  # an entry of the fixture's vocabulary, which its tokenizer would split
    "document_prefix": "##e ",
    "query_length": 16,
    "document_length": 24,
}
FORWARD = {"method": "forward", "method_output_name": "last_hidden_state"}
TEMPLATE = (
    "{% for m in messages %}[CLS] {{ m.role }}: "
    "{{ m.content if m.content is string else 'part ' + m.content[0].text }} [SEP]{% endfor %}"
    "{{ task }}{% if add_generation_prompt %} [MASK] the answer{% endif %}"
)


def write_documents(folder, **documents):
    folder.mkdir(parents=True, exist_ok=True)
    for name, document in documents.items():
        (folder / f"{name}.json").write_text(json.dumps(document), encoding="utf-8")
    return folder


def write_modules(folder, kind, path="", prompts=PROMPTS):
    modules = [{"idx": 0, "name": "0", "path": path, "type": MODULES + kind}]
    return write_documents(folder, modules=modules, config_sentence_transformers=prompts)


def write_model(folder, name="wordpiece", path="", prompts=PROMPTS, config=None, **settings):
    """`settings` go to sentence_bert_config.json, and `config` to config.json."""
    shutil.copytree(FIXTURES / name, folder / path, dirs_exist_ok=True)
    config = {"model_type": "bert", **(config or {})}
    write_documents(folder / path, sentence_bert_config=settings, config=config)
    return write_modules(folder, "Transformer", path, prompts)


def write_chat_model(folder, name="wordpiece", form="flat", template=TEMPLATE, **settings):
    modalities = {"text": FORWARD, "message": FORWARD | ({"format": form} if form else {})}
    settings |= {"modality_config": modalities, "module_output_name": "token_embeddings"}
    write_model(folder, name, **{"max_seq_length": 48} | settings)
    if template:
        (folder / "chat_template.jinja").write_text(template)
    return folder


def write_static_model(folder, name="wordpiece", **stored):
    """As model2vec saves one, but for the weights. `stored` goes to tokenizer.json."""
    document = json.loads((FIXTURES / name / "tokenizer.json").read_bytes())
    document |= {"truncation": None, "padding": None} | stored
    write_documents(folder, tokenizer=document, config={"model_type": "model2vec"})
    return write_modules(folder, "StaticEmbedding", ".")


def write_router(folder, routes=("query", "document"), **parameters):
    """Each route is a Transformer with a limit of its own: 10, 20 and so on."""
    for number, route in enumerate(routes, 1):
        write_model(folder / f"{route}_0", max_seq_length=10 * number)
    config = {
        "types": {f"{route}_0": TRANSFORMER for route in routes},
        "structure": {route: [f"{route}_0"] for route in routes},
        "parameters": parameters,
    }
    return write_modules(write_documents(folder, router_config=config), "Router")


def truncation(max_length, direction="Right"):
    return {
        "max_length": max_length,
        "strategy": "LongestFirst",
        "stride": 0,
        "direction": direction,
    }
