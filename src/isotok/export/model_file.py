"""The file `model.isotok`, which src/kernel/api/exported.hpp opens."""

from isotok import _kernel
from isotok.compile import compile_base, compile_layer
from isotok.compile.key import base_key
from isotok.compile.tables import Table
from isotok.errors import SpecError
from isotok.export import tasks
from isotok.export.packing import packed
from isotok.export.recipes import Inexpressible, Recipe, stated
from isotok.export.tasks import Embedding, Task
from isotok.loading.rules import Loaded, load
from isotok.loading.summary import finishing
from isotok.runtime import Runtime
from isotok.tokenizer import Tokenizer, runtime_of


def model_file(tok: Tokenizer, embedding: Embedding, name: str, layout: str) -> bytes:
    runtime, tokenizers = runtime_of(tok), _Tokenizers()

    def table_of(task: Task, name: str = "") -> Table:
        recipes = [
            it.table(tokenizers.number_of) if isinstance(it, Recipe) else {"refusal": _refusal(it)}
            for it in task
        ]
        return {"name": name, "recipes": recipes}

    tree = {
        "name": name,
        "revision": runtime.source.commit or "",
        "settings": _settings(tok, embedding),
        "clean_up": runtime.settings["clean_up_tokenization_spaces"],
        "clean_up_applies": runtime.settings["clean_up_applies"],
        "plain": table_of(tasks.plain(tok)),  # before the others, so that its tokenizer is first
        "unnamed": table_of(embedding.unnamed),
        "tasks": [table_of(task, name) for name, task in embedding.tasks.items()],
        "prompts": [{"name": name, "text": text} for name, text in embedding.prompts.items()],
        "tokenizers": tokenizers.tables,
    }
    return _kernel.pack(tree, layout)


class _Tokenizers:
    """The tables of each distinct tokenizer. Those without a base share that of the first."""

    def __init__(self) -> None:
        self.tables: list[Table] = []
        self._identities: list[tuple[str, bytes]] = []
        self._numbers: dict[Runtime, int] = {}
        self._bases: dict[str, tuple[_kernel.Base, Table]] = {}

    def number_of(self, runtime: Runtime) -> int:
        if runtime not in self._numbers:
            loaded = _loaded(runtime)
            key, layer = (
                base_key(loaded.spec),
                compile_layer(loaded.spec, finishing(loaded.settings)),
            )
            if (identity := (key, _kernel.pack(layer))) not in self._identities:
                self.tables.append(self._compiled(loaded, key, layer))
                self._identities.append(identity)
            self._numbers[runtime] = self._identities.index(identity)
        return self._numbers[runtime]

    def _compiled(self, loaded: Loaded, key: str, layer: Table) -> Table:
        if key not in self._bases:
            compiled = compile_base(loaded.spec)[0]
            self._bases[key] = _kernel.Base(_kernel.Tables.of(compiled)), packed(compiled)
        base, base_table = self._bases[key]
        tables = {"layer": layer}
        if not self._identities or key != self._identities[0][0]:
            tables["base"] = base_table  # the file stores equal arrays once
        if _kernel.Machine(base, _kernel.Tables.of(layer), None, 1).needs_literal_base():
            tables["literal_base"] = packed(compile_base(loaded.spec, literal=True)[0])
        return tables


def _loaded(runtime: Runtime) -> Loaded:
    """Raises if any part of it needs Python."""
    reasons = list(runtime.python_stages)
    if marker := runtime.settings["infilling_marker"]:
        reasons.append(f"its class rearranges texts at {marker}, unless you pass --as-written")
    if reasons:
        problem = f"it cannot be exported, as it needs Python for this: {'; '.join(reasons)}"
        raise SpecError(runtime.source.name, "", problem)
    return load(runtime.source)


def _refusal(error: ValueError) -> str:
    if isinstance(error, Inexpressible):
        return f"an export cannot make this input for this model, as {error}; use Python for it"
    return str(error)


def _settings(tok: Tokenizer, embedding: Embedding) -> Table:
    """The numbers that isotok.h lists at `isotok_setting`."""
    runtime = runtime_of(tok)
    numbers = {
        "length": len(tok),
        "model_max_length": tok.model_max_length,
        "embedding_max_length": embedding.max_length,
        **{f"{role}_id": runtime.role(role)[1] for role in runtime.settings["special_tokens"]},
    }
    return stated(numbers)
