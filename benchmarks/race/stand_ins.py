"""The tokenizers of other libraries, run by isotok and by their own code in turns."""

from collections.abc import Callable, Iterator
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import Any

from calls import PASSAGE, SENTENCE, Round, duel, jobs_for, on_one_core, slices, texts_of_rounds
from report import Cell
from tokenizers import Tokenizer
from transformers import AutoTokenizer

import isotok

DOCUMENT = 8000  # characters


def tokenizers_encode(text: str, backend: Any) -> Any:
    return [backend.encode(sentence).ids for sentence in slices(text, SENTENCE)]


def tokenizers_encode_batch(text: str, backend: Any) -> Any:
    return [encoding.ids for encoding in backend.encode_batch(slices(text, PASSAGE))]


def tiktoken_documents(text: str, encoding: Any) -> Any:
    return [encoding.encode(each, disallowed_special=()) for each in slices(text, DOCUMENT)]


def tiktoken_sentences(text: str, encoding: Any) -> Any:
    return [encoding.encode(each, disallowed_special=()) for each in slices(text, SENTENCE)]


def cells(name: str, folder: Path, corpora: list[Path]) -> Iterator[Cell]:
    on_one_core()
    plain, rival = AutoTokenizer.from_pretrained(folder), _with_fastokens(folder)
    backend = _backend(folder)
    for corpus in corpora:
        texts = texts_of_rounds(corpus)
        rounds = [Round(text, plain) for text in texts]
        for job_name, job in jobs_for(plain).items():
            if job in (Round.stream, Round.literal):  # these are the library's own, or isotok's
                continue
            ours = _started(lambda: AutoTokenizer.from_pretrained(folder))
            yield Cell(job_name, name, corpus.stem, duel(job, rounds, ours, "transformers", plain))
            del ours  # or the next would share its caches
            if rival and job in (Round.call, Round.batch):
                ours = _started(lambda: AutoTokenizer.from_pretrained(folder))
                with suppress(ValueError):  # it has other ids
                    seconds = duel(job, rounds, ours, "fastokens", _with_fastokens(folder))
                    yield Cell(f"{job_name} beside fastokens", name, corpus.stem, seconds)
                del ours
        for job in (tokenizers_encode, tokenizers_encode_batch):
            seconds = duel(job, texts, _started(lambda: _backend(folder)), "tokenizers", backend)
            yield Cell(job.__name__, name, corpus.stem, seconds)


def tiktoken_cells(name: str, corpora: list[Path]) -> Iterator[Cell]:
    from tiktoken import Encoding
    from tiktoken_ext.openai_public import ENCODING_CONSTRUCTORS

    on_one_core()
    arguments = ENCODING_CONSTRUCTORS[name]()
    plain = Encoding(**arguments)
    for corpus in corpora:
        for job in (tiktoken_documents, tiktoken_sentences):
            ours = _started(lambda: Encoding(**arguments))
            seconds = duel(job, texts_of_rounds(corpus), ours, "tiktoken", plain)
            yield Cell(job.__name__, name, corpus.stem, seconds)
            del ours


def _backend(folder: Path) -> Any:
    backend = Tokenizer.from_file(str(folder / "tokenizer.json"))
    backend.no_truncation()
    backend.no_padding()
    return backend


def _started(make: Callable[[], Any]) -> Any:
    isotok.patch()
    tok = make()
    isotok.unpatch()
    if isotok.engine_of(tok) != "native":
        raise ValueError("isotok does not run this tokenizer")
    return tok


def _with_fastokens(folder: Path) -> Any:
    """None if that is not installed, or does not take the model."""
    with suppress(ImportError, ValueError), redirect_stdout(None):
        import fastokens

        fastokens.patch_transformers()
        try:
            return AutoTokenizer.from_pretrained(folder)
        finally:
            fastokens.unpatch_transformers()
    return None
