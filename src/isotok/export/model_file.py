"""The file `model.isotok`, which src/kernel/api/exported.hpp opens."""

from isotok import _kernel
from isotok.compile import compile_base, compile_layer
from isotok.compile.key import base_key
from isotok.compile.tables import NO_ID, Table
from isotok.embedding import EmbeddingInputs, usual_module
from isotok.embedding.modules.transformer import Transformer
from isotok.errors import SpecError
from isotok.export.embedding_calls import refusals
from isotok.export.packing import packed
from isotok.loading.rules import Loaded, load
from isotok.loading.summary import finishing
from isotok.runtime import Runtime
from isotok.tokenizer import Tokenizer, runtime_of

_NO_LIMIT = 2**32  # and all above


def model_file(tok: Tokenizer, embedding: EmbeddingInputs | str, layout: str) -> bytes:
    """`embedding` has the model's settings for that use, or says why there are none."""
    runtime = runtime_of(tok)
    loaded = _loaded(runtime)
    plain = {
        **_defaults(runtime),
        "clean_up": runtime.settings["clean_up_tokenization_spaces"],
        "clean_up_applies": runtime.settings["clean_up_applies"],
        "tables": _tables(loaded),
    }
    tree = {"plain": plain, "settings": _settings(tok, embedding)}
    if isinstance(embedding, str):
        tree["embedding"] = {"refusal": embedding, "prompts": []}
    else:
        tree["embedding"] = _embedding(embedding, loaded)
    return _kernel.pack(tree, layout)


def _loaded(runtime: Runtime) -> Loaded:
    """Raises if any part of it needs Python."""
    reasons = list(runtime.python_stages)
    if marker := runtime.settings["infilling_marker"]:
        reasons.append(f"its class rearranges texts at {marker}, unless you pass --as-written")
    if reasons:
        problem = f"it cannot be exported, as it needs Python for this: {'; '.join(reasons)}"
        raise SpecError(runtime.source.name, "", problem)
    return load(runtime.source)


def _tables(loaded: Loaded) -> Table:
    base, layer = compile_base(loaded.spec)[0], _layer(loaded)
    tables = {"base": packed(base), "layer": layer}
    of = _kernel.Tables.of
    if _kernel.Machine(_kernel.Base(of(base)), of(layer), None, 1).needs_literal_base():
        tables["literal_base"] = packed(compile_base(loaded.spec, literal=True)[0])
    return tables


def _layer(loaded: Loaded) -> Table:
    return compile_layer(loaded.spec, finishing(loaded.settings))


def _identity(loaded: Loaded) -> tuple[str, bytes]:
    return base_key(loaded.spec), _kernel.pack(_layer(loaded))


def _defaults(runtime: Runtime) -> Table:
    _, pad_id = runtime.role("pad_token")
    return {
        "splits_specials": runtime.settings["split_special_tokens"],
        "truncate_left": runtime.settings["truncation_side"] == "left",
        "pad_left": runtime.settings["padding_side"] == "left",
        "pad_id": NO_ID if pad_id is None else pad_id,
    }


def _embedding(inputs: EmbeddingInputs, plain: Loaded) -> Table:
    refused = {
        name: {"refusal": f"an export cannot make this input, as {reason}; use Python for it"}
        for name, reason in refusals(inputs).items()
    }
    prompts: list[Table] = [
        {"name": name, "text": text, **refused.get(name, {})}
        for name, text in inputs.prompts.items()
    ]
    table: Table = {"prompts": prompts, **refused.get(None, {})}
    if len(refused) > len(prompts):  # no call is left
        return table
    runtime, encode = runtime_of(inputs.tokenizer), inputs.tokenizer.encode
    for prompt, text in zip(prompts, inputs.prompts.values(), strict=True):
        prompt["has_control_token"] = encode(text) != encode(text, literal=True)
    module = usual_module(inputs)
    table |= _defaults(runtime)
    table["takes_pairs"] = module.takes_pairs
    table["pads_pairs_left"] = isinstance(module, Transformer) and module.pads_pairs_left
    if inputs.default_prompt_name is not None:
        table["default_prompt_name"] = inputs.default_prompt_name
    if inputs.max_length is not None and inputs.max_length < _NO_LIMIT:
        table["max_length"] = inputs.max_length
    if _identity(loaded := _loaded(runtime)) != _identity(plain):
        table["tables"] = _tables(loaded)  # the file stores equal arrays once
    return table


def _settings(tok: Tokenizer, embedding: EmbeddingInputs | str) -> Table:
    """The numbers that isotok.h lists at `isotok_setting`."""
    runtime = runtime_of(tok)
    numbers = {
        "length": len(tok),
        "model_max_length": tok.model_max_length,
        "embedding_max_length": None if isinstance(embedding, str) else embedding.max_length,
        **{f"{role}_id": runtime.role(role)[1] for role in runtime.settings["special_tokens"]},
    }
    return {name: int(n) for name, n in numbers.items() if n is not None and 0 <= n < _NO_LIMIT}
