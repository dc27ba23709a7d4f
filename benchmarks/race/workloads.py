"""The inputs of each job, and the checksums of what the reference makes of them."""

import json
from functools import cache
from pathlib import Path
from typing import Any

import entrants
from heat import CHECKED, checksums, crc32_of
from transformers import AutoTokenizer

SENTENCES, PASSAGES, PASSAGE_LENGTH, BATCH, DECODED = 20_000, 4096, 1200, 64, 200


@cache
def documents(corpus: Path) -> list[str]:
    return [json.loads(line)["text"] for line in corpus.read_bytes().splitlines()]


class Judge:
    """`tokenizers` on the file as written and, for padded batches, `transformers`."""

    def __init__(self, file: Path) -> None:
        self._plain = entrants.tokenizers(file, 1)
        tok = AutoTokenizer.from_pretrained(file.parent)
        self._padding = entrants.Padding(tok.pad_token, tok.pad_token_id, tok.padding_side)
        self._padded = entrants.padded_call(tok) if tok.pad_token else None

    def prepare(self, texts: list[str], work: Path) -> dict[str, list[int]]:
        """Write each job's inputs into `work`, and return its checksums."""
        lines = (line for text in texts for line in text.split("\n") if 40 <= len(line) <= 200)
        sentences = list(dict.fromkeys(lines))[:SENTENCES]
        passages = [
            text[start : start + PASSAGE_LENGTH]
            for text in texts
            for start in range(0, len(text), PASSAGE_LENGTH)
        ][:PASSAGES]
        batches = [passages[start : start + BATCH] for start in range(0, len(passages), BATCH)]
        ids = self._encode(texts[:DECODED])
        inputs = {"bulk": [texts], "short": sentences, "padded": batches, "decode": ids}
        for job, arguments in inputs.items():
            (work / f"{job}.json").write_text(json.dumps(arguments))
        (work / "padding.json").write_text(json.dumps(self._padding))

        assert self._plain.decode
        expected = {
            "short": self._sampled(sentences),
            "decode": checksums(map(self._plain.decode, ids)),
            **dict.fromkeys(["bulk", "warm", "threads"], self._sampled(texts)),
        }
        if self._padded:
            expected["padded"] = [
                crc32_of(self._padded(batch).ravel()) for batch in batches[::CHECKED]
            ]
        return expected

    def _encode(self, texts: list[str]) -> list[Any]:
        assert self._plain.many
        return list(self._plain.rows(self._plain.many(texts)))

    def _sampled(self, texts: list[str]) -> list[int]:
        return [crc32_of(ids) for ids in self._encode(texts[::CHECKED])]
