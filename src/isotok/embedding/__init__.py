"""From texts to the arrays of an embedding model, as `sentence-transformers` prepares them."""

from __future__ import annotations

import os
import warnings
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from isotok.calls import arguments
from isotok.chunking import Chunk
from isotok.embedding import files, rules
from isotok.errors import refuse_table
from isotok.request import Request
from isotok.source import Source
from isotok.tokenizer import Tokenizer, runtime_of

Texts: TypeAlias = str | Iterable[str | Sequence[str]]
_Sample: TypeAlias = tuple[str, str | None]

_BATCH_TOKENS = 8192
_FOR_DOCUMENTS = ("passage", "corpus")  # other names that models give the prompt "document"


class Batch(dict[str, NDArray[np.int64]]):
    """The model's inputs by name, and nothing else, so that a runtime takes it as it is."""

    indices: list[int]  # each row's place among the texts that were given
    truncated: int  # how many rows were cut
    prompt_length: int  # the ids that start each row, for a model that pools without its prompt


@dataclass(frozen=True, eq=False)
class EmbeddingInputs:
    """Make one with `from_pretrained`. `max_length` is None if the model states no limit."""

    tokenizer: Tokenizer
    max_length: int | None
    prompts: Mapping[str, str]
    default_prompt_name: str | None
    _lengths: tuple[int, ...] = ()  # those that a batch may have, ascending; any, if empty
    _strip: bool = False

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
        model = files.read(
            name,
            subfolder or "",
            revision=revision,
            token=token,
            cache_dir=cache_dir,
            local_files_only=local_files_only,
        )
        source = Source.in_folder(name, model.root, model.subfolder, as_written)
        tok, limit = rules.load_tokenizer(source, model, engine, threads)
        if max_length is not None:
            limit = arguments.natural("max_length", max_length)
        inputs = cls(tok, limit, model.prompts, model.default_prompt_name, (), bool(strip))
        inputs = inputs._with_lengths(sequence_length)
        if max_length is None and model.transformer is None:
            widest = max(inputs._lengths, default=None)
            rules.refuse_disputed_limit(source, limit, widest, "max_length=")
        return inputs

    def __call__(
        self,
        texts: Texts,
        prompt_name: str | None = None,
        *,
        prompt: str | None = None,
        sequence_length: int | Iterable[int] | None = None,
        literal: bool = False,
    ) -> Batch:
        """One padded batch, in the order given. An item is a text or, for a reranker, a pair."""
        prompt = chosen_prompt(self, prompt_name, prompt, literal)
        samples = self._samples(texts, prompt)
        inputs = self._with_lengths(sequence_length)
        longest = max(inputs._sizes(samples, literal), default=0) if inputs._lengths else None
        return inputs._batch(samples, list(range(len(samples))), longest, prompt, literal)

    def batches(
        self,
        texts: Texts,
        max_tokens: int | None = None,
        prompt_name: str | None = None,
        *,
        prompt: str | None = None,
        literal: bool = False,
    ) -> Iterator[Batch]:
        """Batches of texts of like length, longest first, with at most `max_tokens` ids each.

        Padding counts. By default a batch has up to 8,192 ids, or one text that is longer.
        `results[batch.indices] = ...` restores the order of `texts`.
        """
        budget = arguments.natural(
            "max_tokens", _BATCH_TOKENS if max_tokens is None else max_tokens
        )
        prompt = chosen_prompt(self, prompt_name, prompt, literal)
        samples = self._samples(texts, prompt)
        sizes = self._sizes(samples, literal)
        order = sorted(range(len(sizes)), key=sizes.__getitem__, reverse=True)
        if max_tokens is not None and order and (widest := self._width(sizes[order[0]])) > budget:
            raise ValueError(
                f"max_tokens is {max_tokens}, but text {order[0]} alone takes {widest}; "
                "raise it, or load the model with a smaller max_length"
            )
        return self._sorted_batches(samples, sizes, order, budget, prompt, literal)

    def chunk(
        self,
        text: str,
        max_tokens: int | None = None,
        overlap: int = 0,
        prompt_name: str | None = None,
        *,
        prompt: str | None = None,
        literal: bool = False,
    ) -> list[Chunk]:
        """`tok.chunk` with the model's prompt, into pieces that the model takes without a cut."""
        if max_tokens is not None:
            max_tokens = arguments.natural("max_tokens", max_tokens)
        limits = [limit for limit in (max_tokens, self.max_length) if limit is not None]
        if not limits:
            raise ValueError("this model states no limit, so pass max_tokens")
        prompt = chosen_prompt(self, prompt_name, prompt, literal)
        prompt = prompt.lstrip() if self._strip else prompt
        return self.tokenizer.chunk(text, min(limits), overlap, prompt, literal=literal)

    def _with_lengths(self, given: Any) -> Self:
        if given is None:
            return self
        listed = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        lengths = tuple(sorted(arguments.natural("sequence_length", item) for item in listed))
        if not lengths:
            raise ValueError("sequence_length is an empty list; name at least one length")
        limit = lengths[-1] if self.max_length is None else min(self.max_length, lengths[-1])
        return replace(self, max_length=limit, _lengths=lengths)

    def _samples(self, texts: Texts, prompt: str) -> list[_Sample]:
        refuse_table(texts)
        if isinstance(texts, bytes):
            raise TypeError(f"expected a str or a list of texts; found {type(texts).__name__}")
        samples: list[_Sample] = []
        for index, item in enumerate([texts] if isinstance(texts, str) else texts):
            if isinstance(item, str):
                samples.append((prompt + item, None))
            elif _is_pair(item):
                samples.append((prompt + item[0], item[1]))
            else:
                found = type(item).__name__
                raise TypeError(f"text {index}: expected a str or a pair of them; found {found}")
        if self._strip:
            return [(first.strip(), second and second.strip()) for first, second in samples]
        return samples

    def _sizes(self, samples: list[_Sample], literal: bool) -> list[int]:
        if any(second is not None for _, second in samples):
            rows = self._encode(samples, self._request(False, None, literal))["input_ids"]
            return list(map(len, rows))
        texts = [first for first, _ in samples]
        return list(self.tokenizer.count(texts, limit=self.max_length, literal=literal))

    def _width(self, longest: int) -> int:
        return self._lengths[bisect_left(self._lengths, longest)] if self._lengths else longest

    def _sorted_batches(
        self,
        samples: list[_Sample],
        sizes: list[int],
        order: list[int],
        budget: int,
        prompt: str,
        literal: bool,
    ) -> Iterator[Batch]:
        done = 0
        while done < len(order):
            longest = sizes[order[done]]
            indices = order[done : done + max(budget // max(self._width(longest), 1), 1)]
            chosen = [samples[index] for index in indices]
            yield self._batch(chosen, indices, longest, prompt, literal)
            done += len(indices)

    def _batch(
        self,
        samples: list[_Sample],
        indices: list[int],
        longest: int | None,
        prompt: str,
        literal: bool,
    ) -> Batch:
        request = self._request(True, None if longest is None else self._width(longest), literal)
        request.columns = arguments.columns(
            self.tokenizer.model_input_names, token_type_ids=None, attention_mask=None
        )
        answer = self._encode(samples, request)
        batch = Batch({name: answer[name] for name in request.columns})
        batch.indices, batch.truncated = indices, len(answer["truncated"])
        batch.prompt_length = self._prompt_length(prompt, literal) if prompt else 0
        return batch

    def _prompt_length(self, prompt: str, literal: bool) -> int:
        """As `sentence-transformers` counts: the prompt alone, less a special id that ends it."""
        request = self._request(False, None, literal)
        [ids] = self._encode(self._samples(prompt, ""), request)["input_ids"]
        return len(ids) - (bool(ids) and ids[-1] in self.tokenizer.all_special_ids)

    def _request(self, padded: bool, width: int | None, literal: bool) -> Request:
        tok = self.tokenizer
        padding = padded and (width is None or "max_length")
        request = arguments.lengths(
            runtime_of(tok), padding, False, width, None, None, verbose=False
        )
        request.max_length, request.arrays = self.max_length, padded
        request.specials = runtime_of(tok).specials(literal)
        return request

    def _encode(self, samples: list[_Sample], request: Request) -> dict[str, Any]:
        firsts, seconds = [first for first, _ in samples], [second for _, second in samples]
        has_pairs = seconds.count(None) < len(seconds)
        template = self.tokenizer.num_special_tokens_to_add(has_pairs)
        if self.max_length is not None and self.max_length <= template:
            raise ValueError(
                f"a row may have {self.max_length} ids, but the special tokens take {template}, "
                "which leaves no room for text"
            )
        return (
            runtime_of(self.tokenizer)
            .engine.encoder(request)
            .batch(firsts, seconds if has_pairs else None)
        )


def _is_pair(item: Any) -> bool:
    is_sequence = isinstance(item, list | tuple | np.ndarray)
    return is_sequence and len(item) == 2 and all(isinstance(side, str) for side in item)


def chosen_prompt(
    inputs: EmbeddingInputs, name: str | None, prompt: str | None, literal: bool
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
    prompt, encode = inputs.prompts[name], inputs.tokenizer.encode
    if name == "document" and not prompt:
        for other in filter(inputs.prompts.get, _FOR_DOCUMENTS):
            message = f"this model's prompt 'document' is empty; did you mean {other!r}?"
            warnings.warn(message, stacklevel=3)
    if literal and prompt and encode(prompt) != encode(prompt, literal=True):
        raise ValueError(
            f"the model's prompt {name!r} holds a control token, which literal=True would "
            "make plain text; leave literal out, or pass a prompt= of your own"
        )
    return prompt
