"""`transformers` as the port. No other module of the core or the parity tools imports it."""

from isotok.parity.ports import Function, Port
from isotok.source import Source, files, hub

_TOKENIZERS = "0.23.3"


def load(source: Source) -> Port:
    """`AutoTokenizer`; for a file as written, the `tokenizers` library underneath it."""
    _refuse_other_major_version()
    try:
        return _as_written(source) if source.as_written else _auto(source)
    except ImportError as error:
        raise ImportError(
            f"{error}; install transformers to compare with it, or name a port with --against or "
            "--results"
        ) from None
    except Exception as error:  # these libraries raise every kind, even `Exception` itself
        raise ValueError(
            f"transformers cannot load {source.name} ({type(error).__name__}: {error}); name a "
            "port with --against or --results"
        ) from None


def _refuse_other_major_version() -> None:
    """Version 1 has another interface, and `transformers` does not run on it."""
    try:
        import tokenizers
    except ImportError:
        return  # loading the port says what to install
    if not tokenizers.__version__.startswith("0."):
        raise ImportError(
            f"the installed tokenizers is {tokenizers.__version__}, but isotok gives the ids of "
            f'{_TOKENIZERS}; run pip install "tokenizers=={_TOKENIZERS}", or name a port with '
            "--against or --results"
        )


def _auto(source: Source) -> Port:
    import transformers

    commit = hub.commit_of(source.path(files.TOKENIZER))  # the branch may have moved on
    tok = transformers.AutoTokenizer.from_pretrained(
        source.name, revision=commit, trust_remote_code=False
    )
    return Function(
        lambda text: tok.encode(text, verbose=False), f"transformers {transformers.__version__}"
    )


def _as_written(source: Source) -> Port:
    import tokenizers

    if files.TOKENIZER not in source.files:
        raise ValueError(f"as written, it reads only a {files.TOKENIZER}")
    tok = tokenizers.Tokenizer.from_str(source.files[files.TOKENIZER].decode("utf-8-sig"))
    tok.no_padding()
    tok.no_truncation()
    return Function(lambda text: tok.encode(text).ids, f"tokenizers {tokenizers.__version__}")
