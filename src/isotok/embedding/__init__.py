"""From texts to the arrays of an embedding model, as `sentence-transformers` prepares them."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from isotok.calls import arguments
from isotok.chunking import Chunk
from isotok.embedding import chunks, files, origin, rules
from isotok.embedding.batch import Batch, Samples, Texts
from isotok.embedding.modules.base import Module
from isotok.embedding.modules.transformer import Transformer
from isotok.embedding.tasks import OTHER, Loader, Tasks, for_all
from isotok.tokenizer import Tokenizer

_FOR_DOCUMENTS = ("passage", "corpus")  # other names that models give the prompt "document"
_TASK_OF_PROMPT = {"query": "query"} | dict.fromkeys(("document", *_FOR_DOCUMENTS), "document")


@dataclass(frozen=True, eq=False)
class EmbeddingInputs:
    """Make one with `from_pretrained`."""

    _tasks: Tasks
    prompts: Mapping[str, str]
    default_prompt_name: str | None
    _task: str | None = None
    _strip: bool = False
    _origin: origin.Origin = field(default_factory=origin.Origin, repr=False)

    @classmethod
    def from_pretrained(
        cls,
        name_or_folder: str | os.PathLike[str],
        *,
        max_length: int | None = None,
        sequence_length: int | Iterable[int] | None = None,
        strip: bool = False,
        revision: str | None = None,
        subfolder: str | None = None,
        token: str | bool | None = None,
        cache_dir: str | os.PathLike[str] | None = None,
        local_files_only: bool = False,
        as_written: bool = False,
        engine: str = "auto",
        threads: int | None = None,
    ) -> Self:
        """The model's own limit, prompts and casing. `max_length` takes the place of its limit.

        `sequence_length` is the width of every batch, or a list of the widths that are allowed.
        `strip` removes whitespace around each text, as older `sentence-transformers` did.
        """
        name = os.fspath(name_or_folder)
        hub = {"token": token, "cache_dir": cache_dir, "local_files_only": local_files_only}
        model = files.read(name, subfolder or "", revision=revision, **hub)
        loader = Loader(name, model, hub, as_written, engine, threads)
        chosen = model.arguments | _given(max_length, sequence_length, strip)
        tasks, widths = loader.tasks(model.first), tuple(sorted(chosen.get("sequence_length", ())))
        if "max_length" in chosen:
            limit = chosen["max_length"]
            tasks = {task: module.with_limit(limit) for task, module in tasks.items()}
        elif not model.has_settings:
            source, widest = loader.source(model.first), max(widths, default=None)
            rules.refuse_disputed_limit(source, tasks[None].max_length, widest, "max_length=")
        if widths:
            tasks = {task: module.with_widths(widths) for task, module in tasks.items()}
        strips, made_from = chosen.get("strip", False), origin.of_loader(loader, chosen)
        inputs = cls(tasks, model.prompts, model.default_prompt_name, None, strips, made_from)
        return inputs.for_task(chosen["task"]) if "task" in chosen else inputs

    def save_pretrained(
        self, save_directory: str | os.PathLike[str], *, inexact: bool = False
    ) -> tuple[str, ...]:
        """Write files from which `from_pretrained` gives the same arrays; give their paths.

        `max_length`, `sequence_length`, `strip` and the task come along. `inexact` is as in
        `Tokenizer.save_pretrained`.
        """
        saved = self._origin.saved
        if self._task is not None:
            saved = saved | {"arguments": saved["arguments"] | {"task": self._task}}
        return tuple(replace(self._origin, saved=saved).save(save_directory, inexact))

    @property
    def tokenizer(self) -> Tokenizer:
        """With the model's casing, and without a template if the model is static."""
        return chunks.tokenizer_of(self._usual_module())

    @property
    def max_length(self) -> int | None:
        """The most ids of one text, or None if the model states no limit."""
        return self._usual_module().max_length

    def for_task(self, task: str) -> Self:
        """With the route, limit and prompt of a task, such as "query" or "document"."""
        self._module(task)
        default = task if task in self.prompts else self.default_prompt_name
        return replace(self, _task=task, default_prompt_name=default)

    def __call__(
        self,
        texts: Texts,
        prompt_name: str | None = None,
        *,
        prompt: str | None = None,
        sequence_length: int | Iterable[int] | None = None,
        literal: bool = False,
    ) -> Batch:
        """One batch, in the order given. An item is a text or, for a reranker, a pair.

        The prompt names "query" and "document" also choose that task.
        """
        module, samples = self._prepared(texts, prompt_name, prompt, literal)
        if widths := _widths(sequence_length):
            module = module.with_widths(widths)
        batch = module.batch(samples)
        batch.indices = list(range(len(samples.texts)))
        return batch

    def batches(
        self,
        texts: Texts,
        max_tokens: int | None = None,
        prompt_name: str | None = None,
        *,
        prompt: str | None = None,
        literal: bool = False,
    ) -> Iterator[Batch]:
        """Batches of at most `max_tokens` ids each, sorted by length where rows are padded.

        Padding counts. By default a batch has up to 8,192 ids, or one text that is longer.
        `results[batch.indices] = ...` restores the order of `texts`.
        """
        if max_tokens is not None:
            max_tokens = arguments.natural("max_tokens", max_tokens)
        module, samples = self._prepared(texts, prompt_name, prompt, literal)
        return module.batches(samples, max_tokens)

    def chunk(
        self,
        text: str,
        max_tokens: int | None = None,
        overlap: int = 0,
        prompt_name: str | None = None,
        *,
        prompt: str | None = None,
        literal: bool = False,
        structure: str = "text",
        prefix_headings: bool = False,
    ) -> list[Chunk]:
        """`tok.chunk` with the model's prompt, into pieces that the model takes without a cut."""
        if max_tokens is not None:
            max_tokens = arguments.natural("max_tokens", max_tokens)
        module, samples = self._prepared([], prompt_name, prompt, literal)
        limits = [limit for limit in (max_tokens, module.max_length) if limit is not None]
        if not limits:
            raise ValueError("this model states no limit, so pass max_tokens")
        return chunks.chunk(module, samples, text, min(limits), overlap, structure, prefix_headings)

    def _prepared(
        self, texts: Texts, prompt_name: str | None, prompt: str | None, literal: bool
    ) -> tuple[Module, Samples]:
        task = self._task or self._task_of(prompt_name)
        module = self._module(task)
        prompt = _chosen_prompt(self, module.tokenizer, prompt_name, prompt, literal)
        samples = Samples([], None, prompt, task, literal, self._strip).with_texts(texts)
        if samples.seconds and not module.takes_pairs:
            index = next(at for at, second in enumerate(samples.seconds) if second is not None)
            raise TypeError(f"text {index}: found a pair, but this model takes single texts")
        return module, samples

    def _task_of(self, prompt_name: str | None) -> str | None:
        task = _TASK_OF_PROMPT.get(prompt_name or "")
        return task if task in self._tasks or OTHER in self._tasks else None

    def _module(self, task: str | None) -> Module:
        if module := self._tasks.get(task) or (task and self._tasks.get(OTHER)):
            return module
        known = ", ".join(repr(name) for name in self._tasks if name)
        problem = "no default route" if task is None else f"no route for the task {task!r}"
        raise ValueError(f"this model has {problem}; use for_task with one of {known}")

    def _usual_module(self) -> Module:
        """A router without a default route answers for its first."""
        if self._task is None and None not in self._tasks:
            return next(iter(self._tasks.values()))
        return self._module(self._task)


def of_tokenizer(tok: Tokenizer, max_length: int | None = None) -> EmbeddingInputs:
    """For a model that is known by its tokenizer alone."""
    module = Transformer(tokenizer=tok, max_length=max_length or rules.limit_of(tok))
    return EmbeddingInputs(for_all(module), files.EMPTY_PROMPTS, None)


def routes_of(inputs: EmbeddingInputs) -> list[str]:
    """The tasks that the model names."""
    return list(filter(None, inputs._tasks))


def tokenizers_of(inputs: EmbeddingInputs) -> list[Tokenizer]:
    """Those of all tasks."""
    return [module.tokenizer for module in inputs._tasks.values() if module.tokenizer is not None]


def prepared(
    inputs: EmbeddingInputs, prompt_name: str | None, prompt: str | None, literal: bool
) -> tuple[Module, Samples]:
    """The module that takes a call with these arguments, and the arguments as it takes them."""
    return inputs._prepared([], prompt_name, prompt, literal)


def _given(max_length: Any, sequence_length: Any, strip: Any) -> dict[str, Any]:
    """The arguments that the caller has not left at their defaults, checked."""
    given = {
        "max_length": None if max_length is None else arguments.natural("max_length", max_length),
        "sequence_length": _widths(sequence_length) or None,
        "strip": bool(strip) or None,
    }
    return {key: value for key, value in given.items() if value is not None}


def _widths(given: Any) -> tuple[int, ...]:
    if given is None:
        return ()
    listed = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    widths = tuple(sorted(arguments.natural("sequence_length", item) for item in listed))
    if not widths:
        raise ValueError("sequence_length is an empty list; name at least one length")
    return widths


def _chosen_prompt(
    inputs: EmbeddingInputs,
    tok: Tokenizer | None,
    name: str | None,
    prompt: str | None,
    literal: bool,
) -> str:
    if prompt is not None:
        if name is not None:
            raise ValueError("pass prompt_name or prompt, not both")
        return prompt
    name = inputs.default_prompt_name if name is None else name
    if name is None:
        return ""
    if name not in inputs.prompts:
        known = ", ".join(map(repr, inputs.prompts))
        raise ValueError(f"prompt_name is {name!r}, but this model has {known}; or pass prompt=")
    prompt = inputs.prompts[name]
    if name == "document" and not prompt:
        for other in filter(inputs.prompts.get, _FOR_DOCUMENTS):
            message = f"this model's prompt 'document' is empty; did you mean {other!r}?"
            warnings.warn(message, stacklevel=4)
    if literal and prompt and tok and tok.encode(prompt) != tok.encode(prompt, literal=True):
        raise ValueError(
            f"the model's prompt {name!r} holds a control token, which literal=True would "
            "make plain text; leave literal out, or pass a prompt= of your own"
        )
    return prompt
