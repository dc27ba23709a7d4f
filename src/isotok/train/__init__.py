"""Train a byte-level BPE tokenizer.

`recipe` says what to train, `native` trains in the kernel, and `textbook` is the oracle for that.

The package imports `train` at once, or this module would take the function's name as soon as
anyone imported it. So everything else waits for the first call.
"""

from __future__ import annotations

from isotok.errors import refuse_table
from isotok.importing import import_lock
from isotok.train.split import DEFAULT_SPLIT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from os import PathLike

    from isotok.tokenizer import Tokenizer


def train(
    texts: str | bytes | Iterable[str | bytes],
    vocab_size: int,
    *,
    split: str | None = DEFAULT_SPLIT,
    special_tokens: Iterable[str] = (),
    like: Tokenizer | str | PathLike[str] | None = None,
    preset: str | None = None,
    progress: bool = False,
    verbose: bool = False,
    engine: str = "auto",
    threads: int | None = None,
) -> Tokenizer:
    """Learn up to `vocab_size - 256` merges. Special tokens come on top of `vocab_size`.

    No token crosses the end of a text, a special token, or the edge of a match of `split`.
    `like` takes the pipeline and special tokens of a byte-level model instead, and
    `preset="dlib"` those of dlib's `bpe_tokenizer`.
    `progress` shows bars on standard error, and `verbose` lists each merge there.
    """
    with import_lock:
        from isotok.train import recipe, run

    chosen = recipe.choose(split, special_tokens, like, preset)
    refuse_table(texts)
    texts = [texts] if isinstance(texts, str | bytes) else texts
    return run.run(chosen, texts, vocab_size, progress, verbose, engine, threads)
