"""A model's settings for embedding, with what the user adds, and what to say of them on export.

Any model can be asked for embedding, but most are exported for their tokenizer. So what cannot be
done stops the export only if the model's files or the user have shown that it is wanted.
"""

import os
from dataclasses import replace

from isotok.embedding import EmbeddingInputs, colbert, files, of_tokenizer, rules
from isotok.errors import SpecError
from isotok.export import tasks
from isotok.export.recipes import NO_LIMIT, Inexpressible, Recipe
from isotok.export.tasks import Embedding
from isotok.source.files import MODEL_CONFIG, TOKENIZER
from isotok.tokenizer import Tokenizer, runtime_of

_WAY_OUT = "pass --no-embedding to export only its tokenizer"
_STATE_THE_LIMIT = "look it up on the model's card, and pass --max-length N"


def read(
    tok: Tokenizer, max_length: int | None, prompts: dict[str, str]
) -> tuple[Embedding, list[str]]:
    """Also gives the warnings for the user."""
    if (max_length or 0) >= NO_LIMIT:
        raise ValueError(f"--max-length is {max_length}; it must be less than {NO_LIMIT}")
    source, is_wanted = runtime_of(tok).source, bool(max_length or prompts)
    marks: dict[str, str] = {}
    try:
        if not source.is_single_file:
            model = files.read(source.name, "", revision=source.commit)
            is_wanted, marks = is_wanted or model.has_settings, model.prefixes
        inputs, sure_limit = _inputs(tok, max_length)
    except SpecError as error:
        if is_wanted or os.path.basename(error.file) not in (MODEL_CONFIG, TOKENIZER):
            raise SpecError(error.file, error.pointer, f"{error.problem}; or {_WAY_OUT}") from None
        reason = f"the model's settings for embedding are unclear: {error.problem}"
        return tasks.refusing(reason), [f"the export refuses all calls for embedding, as {reason}"]

    inputs = replace(inputs, prompts=colbert.marked({**inputs.prompts, **prompts}, marks))
    embedding = tasks.of_inputs(inputs, sure_limit)
    usual = [task[0] for task in (embedding.unnamed, *embedding.tasks.values())]
    recipes = [recipe for recipe in usual if isinstance(recipe, Recipe)]
    lost = next((it for it in usual if isinstance(it, Inexpressible) or not recipes), None)
    if lost and is_wanted:
        raise ValueError(f"an export cannot make this model's inputs, as {lost}; {_WAY_OUT}")
    if max_length and any(recipe.leaves_no_room for recipe in recipes):
        raise ValueError(f"--max-length {max_length} leaves no room beside the special tokens")
    if lost:
        return embedding, [f"the export refuses calls for embedding, as {lost}"]
    if sure_limit:
        return embedding, [
            f"this model's files disagree on its limit, so a call for embedding must give its own "
            f"maximum length; or {_STATE_THE_LIMIT}"
        ]
    if inputs.max_length is None and not any(recipe.request.max_length for recipe in recipes):
        return embedding, [
            f"this model states no limit, so a call for embedding cuts nothing; if it has one, "
            f"{_STATE_THE_LIMIT}"
        ]
    return embedding, []


def _inputs(tok: Tokenizer, max_length: int | None) -> tuple[EmbeddingInputs, int | None]:
    """Also gives the length above which the limit is in doubt, if it is."""
    source = runtime_of(tok).source

    def with_limit(limit: int | None) -> EmbeddingInputs:
        if not source.is_single_file:
            return EmbeddingInputs.from_pretrained(
                source.name, max_length=limit, revision=source.commit, as_written=source.as_written
            )
        if limit is None:
            rules.refuse_disputed_limit(source, rules.limit_of(tok), None, "--max-length")
        return of_tokenizer(tok, limit)

    try:
        return with_limit(max_length), None
    except rules.DisputedLimit as dispute:
        return with_limit(dispute.sure_limit + 1), dispute.sure_limit
