"""The one place where a source's vocabulary file is read."""

from isotok.loading import files
from isotok.loading.source import Source
from isotok.spec.read import TokenizerFile, read_tokenizer


def read_vocabulary(source: Source) -> TokenizerFile:
    return read_tokenizer(source.files[files.TOKENIZER], source.path(files.TOKENIZER))
