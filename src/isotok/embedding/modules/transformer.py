"""The `Transformer` module on plain text, with ColBERT's expansion of queries."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np

from isotok.calls import arguments
from isotok.embedding.batch import Batch, Samples
from isotok.embedding.modules.base import Padded
from isotok.request import Request
from isotok.tokenizer import Tokenizer, runtime_of


@dataclass(frozen=True)
class Expansion:
    """A query is filled up to `length` ids with `token_id`, whose vectors are scored too."""

    length: int
    token_id: int
    attend: bool
    is_fixed: bool  # no query is longer either

    def fill(self, batch: Batch) -> None:
        if (missing := self.length - batch["input_ids"].shape[1]) > 0:
            batch |= {name: np.pad(array, ((0, 0), (0, missing))) for name, array in batch.items()}
        positions = batch["attention_mask"] == 0
        positions[:, self.length :] = False
        batch["input_ids"][positions] = self.token_id
        if self.attend:
            batch["attention_mask"][positions] = 1
        batch.query_expansion_positions = positions


@dataclass(frozen=True, kw_only=True)
class Transformer(Padded):
    tokenizer: Tokenizer
    options: Mapping[str, Any] = field(default_factory=dict)  # arguments of `tok(...)`
    expansion: Expansion | None = None
    pads_pairs_left: bool = False
    without_task: Self | None = None  # in a module for one task: the one that measures prompts

    takes_pairs: ClassVar[bool] = True

    def with_limit(self, max_length: int) -> Self:
        if self.expansion and (self.expansion.is_fixed or max_length < self.expansion.length):
            max_length = self.expansion.length
        options = {**self.options, "max_length": max_length}
        if self.max_length is None:
            options["truncation"] = True
        return replace(self, max_length=max_length, options=options)

    def padding(self, samples: Samples) -> tuple[int, bool]:
        request = self.request(samples)
        return request.pad_id, request.pad_left

    def sizes(self, samples: Samples) -> list[int]:
        request = self.request(samples)
        least = max(request.pad_length or 0, self.expansion.length if self.expansion else 0)
        multiple = request.pad_multiple
        return [max(count + -count % multiple, least) for count in self.counts(samples)]

    def counts(self, samples: Samples) -> list[int]:
        request = self.request(samples)
        if samples.seconds:
            rows = self._encode(samples, request.changed(pad=False, arrays=False))["input_ids"]
            return list(map(len, rows))
        texts, limit, literal = samples.prompted(), self.max_length, samples.literal
        return list(
            self.tokenizer.count(texts, request.add_special_tokens, limit=limit, literal=literal)
        )

    def arrays(self, samples: Samples) -> Batch:
        request = self.request(samples)
        encoded = self._encode(samples, request)
        batch = Batch({name: encoded[name] for name in request.columns})
        batch.truncated = len(encoded["truncated"])
        if samples.prompt:
            batch.prompt_length = (self.without_task or self).prompt_length(samples)
        if self.expansion and "attention_mask" in batch:
            self.expansion.fill(batch)
        return batch

    def reframed_rows(self, samples: Samples) -> list[list[int]] | None:
        if self.options.get("add_special_tokens", True):
            return None
        texts = samples.prompted()
        return [self.tokenizer.encode(text, None, False, literal=samples.literal) for text in texts]

    def request(self, samples: Samples) -> Request:
        runtime, option = runtime_of(self.tokenizer), self.options.get
        request = arguments.lengths(
            runtime,
            option("padding", True),
            self.max_length is not None and (option("truncation") or True),
            option("max_length", self.max_length),
            option("pad_to_multiple_of"),
            "left" if samples.seconds and self.pads_pairs_left else option("padding_side"),
            verbose=False,
        )
        request.arrays, request.specials = True, runtime.specials(samples.literal)
        request.add_special_tokens = option("add_special_tokens", True)
        request.columns = arguments.columns(
            self.tokenizer.model_input_names,
            token_type_ids=option("return_token_type_ids"),
            attention_mask=option("return_attention_mask"),
        )
        return request

    def prompt_length(self, samples: Samples) -> int:
        """As `sentence-transformers` counts: the prompt alone, less a special id that ends it."""
        alone = samples.with_texts("")
        [ids] = self._encode(alone, self.request(alone).changed(arrays=False))["input_ids"]
        return len(ids) - (bool(ids) and ids[-1] in self.tokenizer.all_special_ids)

    def _encode(self, samples: Samples, request: Request) -> dict[str, Any]:
        if self.max_length is not None and request.add_special_tokens:
            template = self.tokenizer.num_special_tokens_to_add(bool(samples.seconds))
            if self.max_length <= template:
                raise ValueError(
                    f"a row may have {self.max_length} ids, but the special tokens take "
                    f"{template}, which leaves no room for text"
                )
        encoder = runtime_of(self.tokenizer).engine.encoder(request)
        return encoder.batch(samples.prompted(), samples.seconds)
