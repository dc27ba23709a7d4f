"""A fixture's tokenizer in a folder laid out as sentence-transformers saves a model."""

import json
import shutil
from functools import partial

from isotok import EmbeddingInputs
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


def write_bare_model(folder, template=None, **config):
    """As `transformers` saves one."""
    write_model(folder, config={"max_position_embeddings": 19} | config)
    for name in ("modules", "config_sentence_transformers", "sentence_bert_config"):
        (folder / f"{name}.json").unlink()
    if template:
        (folder / "chat_template.jinja").write_text(template)
    return folder


def write_adapter(folder):
    base = write_documents(folder / "base", config={"max_position_embeddings": 19})
    (write_model(folder) / "config.json").unlink()
    return write_documents(folder, adapter_config={"base_model_name_or_path": str(base)})


def write_stanford_colbert(folder):
    write_bare_model(folder, architectures=["HF_ColBERT"], max_position_embeddings=48)
    metadata = {"query_token_id": "##s", "doc_token_id": "##e", "query_maxlen": 16}
    (folder / "artifact.metadata").write_text(json.dumps(metadata | {"doc_maxlen": 24}))
    return folder


def write_model2vec(folder):
    (write_static_model(folder, truncation=truncation(9, "Left")) / "modules.json").unlink()
    return folder


def write_word_model(folder, tokenizer_class):
    config = {"tokenizer_class": f"{MODULES}{tokenizer_class}", "max_seq_length": 9}
    words = {"vocab": ["the", "light", "lamp"], "stop_words": [], "do_lower_case": True}
    write_model(folder)
    write_documents(folder, wordembedding_config=config, whitespacetokenizer_config=words)
    return write_modules(folder, "WordEmbeddings")


def write_bag_of_words(folder):
    write_documents(folder / "0_BoW", config={"vocab": ["the", "light", "lamp"]})
    return write_modules(folder, "BoW", "0_BoW")


def write_saved_model(folder, **arguments):
    original = write_model(folder / "original", max_seq_length=30)
    EmbeddingInputs.from_pretrained(original, **arguments).save_pretrained(folder)
    return folder


def _calling_with(**arguments):
    return partial(write_model, max_seq_length=30, processing_kwargs={"text": arguments})


# Each writes a model into a folder. Together they have every module, and every setting of one.
KINDS = {
    "dense": partial(write_model, max_seq_length=30),
    "lower case": partial(write_model, name="unigram", max_seq_length=30, do_lower_case=True),
    "own folder": partial(write_model, path="0_Transformer", max_seq_length=30),
    "arguments": partial(write_model, tokenizer_args={"truncation_side": "left"}),
    "default prompt": partial(write_model, prompts=PROMPTS | {"default_prompt_name": "query"}),
    "bare": write_bare_model,
    "causal": partial(
        write_bare_model, architectures=["LlamaForCausalLM"], max_position_embeddings=30
    ),
    "adapter": write_adapter,
    "static": partial(write_static_model, truncation=truncation(24)),
    "static without modules": write_model2vec,
    "sparse static": lambda folder: write_modules(write_model(folder), "SparseStaticEmbedding"),
    "colbert": partial(write_model, prompts=PYLATE),
    "stanford colbert": write_stanford_colbert,
    "expansion": partial(write_model, query_expansion={"strategy": "min", "length": 16}),
    "query length": partial(
        write_model, prompts=PROMPTS | {"default_prompt_name": "query"}, query_length=12
    ),
    "document length": partial(write_model, document_length=12),
    "router": partial(write_router, allow_empty_key=False),
    "router with a default": partial(write_router, default_route="document"),
    "chat": write_chat_model,
    "chat without modules": partial(write_bare_model, template=TEMPLATE),
    "no template": _calling_with(add_special_tokens=False),
    "padded": _calling_with(padding="max_length"),
    "multiple": _calling_with(pad_to_multiple_of=10),
    "left": _calling_with(padding_side="left"),
    "only second": _calling_with(truncation="only_second"),
    "uncut": _calling_with(truncation=False),
    "shorter": _calling_with(max_length=14),
    "words": partial(write_word_model, tokenizer_class="WhitespaceTokenizer"),
    "wrapped words": partial(write_word_model, tokenizer_class="TransformersTokenizerWrapper"),
    "bag of words": write_bag_of_words,
}
