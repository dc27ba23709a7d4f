"""The calls that everyday programs make, on isotok and on transformers in turns.

Each round takes text from another part of the corpus, so the caches know only the words that it
shares with earlier rounds. All results are compared.
"""

import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from report import Cell
from tokenizers.decoders import DecodeStream
from transformers import AutoTokenizer
from workloads import documents

import isotok

ROUNDS, CHARACTERS = 5, 192_000  # the text of one round
SENTENCE, PASSAGE, QUESTION, DECODED = 90, 1500, 30, 12_000  # in characters
MESSAGES, FEW = 80, 6
Job = Callable[[Any, Any], Any]  # of a round and a tokenizer


class Round:
    """Each method is a job, and takes either tokenizer."""

    def __init__(self, text: str, reference: Any) -> None:
        self._sentences, self._passages = slices(text, SENTENCE), slices(text, PASSAGE)
        self._words = [sentence.split() or ["-"] for sentence in self._sentences]
        self._ids = reference(text[:DECODED], add_special_tokens=False, verbose=False).input_ids
        self._tokens = reference.convert_ids_to_tokens(self._ids)
        self._messages = [
            {"role": "assistant" if number % 2 else "user", "content": passage}
            for number, passage in enumerate(self._passages[:MESSAGES])
        ]

    def call(self, tok: Any) -> Any:
        return [tok(sentence)["input_ids"] for sentence in self._sentences]

    def query(self, tok: Any) -> Any:
        return [
            tok(sentence, truncation=True, max_length=128, return_tensors="np")["input_ids"]
            for sentence in self._sentences
        ]

    def encode(self, tok: Any) -> Any:
        return [tok.encode(one, truncation=True, max_length=128) for one in self._sentences]

    def tokenize(self, tok: Any) -> Any:
        return list(map(tok.tokenize, self._sentences))

    def batch(self, tok: Any) -> Any:
        return tok(self._passages).input_ids

    def offsets(self, tok: Any) -> Any:
        return tok(self._passages, return_offsets_mapping=True).offset_mapping

    def words(self, tok: Any) -> Any:
        rows = tok(self._words, is_split_into_words=True)
        return list(map(rows.word_ids, range(len(self._words))))

    def windows(self, tok: Any) -> Any:
        return tok(
            [passage[-QUESTION:] for passage in reversed(self._passages)],
            self._passages,
            truncation="only_second",
            max_length=192,
            stride=32,
            return_overflowing_tokens=True,
            return_offsets_mapping=True,
        ).offset_mapping

    def decode_few(self, tok: Any) -> Any:
        return [tok.decode(ids, skip_special_tokens=True) for ids in _each_few(self._ids)]

    def join(self, tok: Any) -> Any:
        return list(map(tok.convert_tokens_to_string, _each_few(self._tokens)))

    def stream(self, tok: Any) -> Any:
        if isinstance(tok, isotok.Tokenizer):
            ours = tok.decode_stream(clean_up_tokenization_spaces=False)
            pieces = [ours.step(token_id) for token_id in self._ids] + [ours.flush()]
        else:
            theirs, backend = DecodeStream(skip_special_tokens=False), tok.backend_tokenizer
            pieces = [theirs.step(backend, token_id) or "" for token_id in self._ids]
        return "".join(pieces).rstrip("\N{REPLACEMENT CHARACTER}")

    def chat(self, tok: Any, **options: Any) -> Any:
        options.update(add_generation_prompt=True, return_dict=False)
        asked = range(1, len(self._messages), 2)
        return [tok.apply_chat_template(self._messages[:count], **options) for count in asked]

    def literal(self, tok: Any) -> Any:
        return self.chat(tok, literal=True) if isinstance(tok, isotok.Tokenizer) else self.chat(tok)


JOBS = {name: job for name, job in vars(Round).items() if not name.startswith("_")}


def slices(text: str, size: int) -> list[str]:
    return [text[start : start + size] for start in range(0, len(text), size)]


def _each_few(items: list[Any]) -> Iterator[list[Any]]:
    return (items[start : start + FEW] for start in range(len(items)))


def _timed(job: Job, round_: Any, tok: Any) -> tuple[float, int]:
    """Only a hash of the result stays, or the other's turn would pay to collect around it."""
    start = time.perf_counter()
    result = job(round_, tok)
    seconds = time.perf_counter() - start
    return seconds, hash(repr([x.tolist() if isinstance(x, np.ndarray) else x for x in result]))


def on_one_core() -> None:
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    os.environ["TOKENIZERS_PARALLELISM"] = "false"


def texts_of_rounds(corpus: Path) -> list[str]:
    text = "\n".join(documents(corpus))
    starts = range(0, len(text), len(text) // ROUNDS + 1)
    return [text[start : start + CHARACTERS] for start in starts]


def jobs_for(reference: Any) -> dict[str, Job]:
    left_out = () if reference.chat_template else (Round.chat, Round.literal)
    return {name: job for name, job in JOBS.items() if job not in left_out}


def duel(job: Job, rounds: list[Any], ours: Any, peer: str, theirs: Any) -> dict[str, float]:
    """The seconds of the round with the median ratio."""
    found = []
    for round_ in rounds:
        their_seconds, expected = _timed(job, round_, theirs)
        our_seconds, result = _timed(job, round_, ours)
        if result != expected:
            raise ValueError(f"isotok and {peer} differ in {job.__name__}")
        found.append({"isotok": our_seconds, peer: their_seconds})
    return sorted(found, key=lambda seconds: seconds[peer] / seconds["isotok"])[len(found) // 2]


def cells(name: str, folder: Path, corpora: list[Path]) -> Iterator[Cell]:
    on_one_core()
    reference = AutoTokenizer.from_pretrained(folder)
    for corpus in corpora:
        rounds = [Round(text, reference) for text in texts_of_rounds(corpus)]
        for job_name, job in jobs_for(reference).items():
            tok = isotok.Tokenizer.from_pretrained(folder)
            yield Cell(
                job_name, name, corpus.stem, duel(job, rounds, tok, "transformers", reference)
            )
