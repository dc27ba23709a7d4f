"""The `Transformer` module of a model whose texts go through its chat template.

A text is a user's message, a pair is a "query" and a "document", and a prompt is a system message.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from os.path import commonprefix
from typing import Any

import numpy as np

from isotok.embedding.batch import Batch, Samples
from isotok.embedding.modules.transformer import Transformer


@dataclass(frozen=True, kw_only=True)
class Chat(Transformer):
    variables: Mapping[str, Any]  # arguments of `apply_chat_template`
    is_structured: bool  # a message's content is a list of parts
    restores_suffix: bool

    def counts(self, samples: Samples) -> list[int]:
        return list(map(len, self._rows(samples, self.max_length)))

    def arrays(self, samples: Samples) -> Batch:
        request, limit = self.request(samples), self.max_length
        rows = self._rows(samples, None if limit is None else limit + 1)  # one more shows a cut
        batch = Batch()
        if limit is not None:
            batch.truncated = sum(len(row) > limit for row in rows)
            left = request.truncate_left
            rows = [row[max(len(row) - limit, 0) :] if left else row[:limit] for row in rows]
            if self.restores_suffix:
                self._restore_suffixes(rows, samples)
        width = max(request.pad_length or 0, max(map(len, rows), default=0))
        width += -width % request.pad_multiple
        batch |= {name: np.zeros((len(rows), width), np.int64) for name in request.columns}
        batch["input_ids"].fill(request.pad_id)
        for index, row in enumerate(rows):
            place = index, slice(width - len(row), width) if request.pad_left else slice(len(row))
            batch["input_ids"][place] = row
            if "attention_mask" in batch:
                batch["attention_mask"][place] = 1
        return batch

    def reframed_rows(self, samples: Samples) -> list[list[int]]:
        return self._rows(samples, None)

    def rendered(self, samples: Samples) -> list[str]:
        return list(self._apply(self._chats(samples), samples.task, tokenize=False))

    def suffix(self, samples: Samples, is_pair: bool) -> list[int]:
        """The ids that end a row whatever its text, found with the library's own two fillers."""
        fillers = ["0", "1 2 3 4"]
        filled = replace(samples, texts=fillers, seconds=[*fillers] if is_pair else None)
        rows = self._rows(filled, None)
        shared = len(commonprefix([row[::-1] for row in rows]))
        return rows[0][-shared:] if 0 < shared < min(map(len, rows)) else []

    def _rows(self, samples: Samples, limit: int | None) -> list[list[int]]:
        if not samples.texts:
            return []
        rows: list[list[int]] = self._apply(
            self._chats(samples),
            samples.task,
            truncation=limit is not None,
            max_length=limit,
            return_dict=False,
            literal=samples.literal,
            tokenizer_kwargs={"verbose": False},
        )
        return rows

    def _chats(self, samples: Samples) -> list[list[dict[str, Any]]]:
        if samples.seconds:
            self._refuse_lost_pairs(samples.task)
        seconds = samples.seconds or [None] * len(samples.texts)
        return [
            self._messages(samples.prompt, text.strip() if samples.strip else text, second)
            for text, second in zip(samples.texts, seconds, strict=True)
        ]

    def _messages(self, prompt: str, text: str, second: str | None) -> list[dict[str, Any]]:
        said = {"system": prompt} if prompt else {}
        said |= {"user": text} if second is None else {"query": text, "document": second}
        return [
            {"role": role, "content": [{"type": "text", "text": it}] if self.is_structured else it}
            for role, it in said.items()
        ]

    def _apply(self, chats: list[Any], task: str | None, **options: Any) -> Any:
        variables = {"task": task} if task is not None else {}
        return self.tokenizer.apply_chat_template(
            chats, **{**variables, **self.variables}, **options
        )

    def _restore_suffixes(self, rows: list[list[int]], samples: Samples) -> None:
        """A full row ends as the template does, since the model reads its result there."""
        suffixes: dict[bool, list[int]] = {}
        for index, row in enumerate(rows):
            if len(row) == self.max_length:
                is_pair = samples.seconds is not None and samples.seconds[index] is not None
                if is_pair not in suffixes:
                    suffixes[is_pair] = self.suffix(samples, is_pair)
                if kept := min(len(suffixes[is_pair]), len(row)):
                    row[-kept:] = suffixes[is_pair][-kept:]

    def _refuse_lost_pairs(self, task: str | None) -> None:
        pairs = [("alpha", "bravo"), ("charlie", "bravo"), ("alpha", "foxtrot")]
        chats = [self._messages("", *pair) for pair in pairs]
        plain, *varied = self._apply(chats, task, tokenize=False)
        if plain in varied:
            raise ValueError(
                "this model's chat template leaves out messages of the role 'query' or "
                "'document', so it cannot take pairs"
            )
