"""The inputs of each job, and the checksums of what the reference makes of them."""

import json
import marshal
from collections.abc import Collection
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

import entrants
from heat import CHECKED, crc32_of
from transformers import AutoTokenizer

SENTENCES, PASSAGES, PASSAGE_LENGTH, BATCH, DECODED = 20_000, 4096, 1200, 64, 200
MIX_BATCH = 1000  # documents

Checksums = dict[str, list[int]]  # by job


@cache
def documents(corpus: Path) -> list[str]:
    return [json.loads(line)["text"] for line in corpus.read_bytes().splitlines()]


def batched(texts: list[str], size: int) -> list[list[str]]:
    return [texts[start : start + size] for start in range(0, len(texts), size)]


def mix(corpora: list[Path]) -> list[list[str]]:
    texts = [text for corpus in corpora for text in documents(corpus)]
    Random(0).shuffle(texts)
    return batched(texts, MIX_BATCH)


class Judge:
    """`tokenizers` on the file as written and, for padded batches, `transformers`."""

    def __init__(self, file: Path) -> None:
        self._plain = entrants.tokenizers(file, 1)
        tok = AutoTokenizer.from_pretrained(file.parent)
        self._padding = entrants.Padding(tok.pad_token, tok.pad_token_id, tok.padding_side)
        self._padded = entrants.padded_call(tok) if tok.pad_token else None

    def prepare(self, texts: list[str], jobs: Collection[str], work: Path) -> Checksums:
        """Write the inputs of these jobs into `work`, and return their checksums."""
        expected = self.prepare_batches([texts], work)
        if "short" in jobs:
            lines = (line for text in texts for line in text.split("\n") if 40 <= len(line) <= 200)
            sentences = list(dict.fromkeys(lines))[:SENTENCES]
            (work / "short").write_bytes(marshal.dumps(sentences))
            expected["short"] = self._sampled(sentences)
        if "decode" in jobs:
            assert self._plain.decode
            ids = self._encode(texts[:DECODED])
            (work / "decode").write_bytes(marshal.dumps(ids))
            expected["decode"] = [crc32_of(self._plain.decode(row)) for row in ids[::CHECKED]]
        if "padded" in jobs and self._padded:
            passages = [
                text[start : start + PASSAGE_LENGTH]
                for text in texts
                for start in range(0, len(text), PASSAGE_LENGTH)
            ]
            batches = batched(passages[:PASSAGES], BATCH)
            (work / "padded").write_bytes(marshal.dumps(batches))
            (work / "padding.json").write_text(json.dumps(self._padding))
            expected["padded"] = [
                crc32_of(self._padded(batch).ravel()) for batch in batches[::CHECKED]
            ]
        return expected

    def prepare_batches(self, batches: list[list[str]], work: Path) -> Checksums:
        """The same for the jobs that encode whole documents."""
        (work / "bulk").write_bytes(marshal.dumps(batches))
        sums = [checksum for batch in batches for checksum in self._sampled(batch)]
        return dict.fromkeys(["bulk", "warm", "threads", "threads_warm"], sums)

    def _encode(self, texts: list[str]) -> list[Any]:
        assert self._plain.many
        return list(self._plain.rows(self._plain.many(texts)))

    def _sampled(self, texts: list[str]) -> list[int]:
        return [crc32_of(ids) for ids in self._encode(texts[::CHECKED])]
