"""`transformers` as the port. No other module of the core or the parity tools imports it."""

from isotok.parity.ports import Function, Port
from isotok.source import Source, files


def load(source: Source, revision: str | None) -> Port:
    """`AutoTokenizer`; for a file as written, the `tokenizers` library underneath it."""
    try:
        return _as_written(source) if source.as_written else _auto(source.name, revision)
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


def _auto(name: str, revision: str | None) -> Port:
    import transformers

    tok = transformers.AutoTokenizer.from_pretrained(
        name, revision=revision, trust_remote_code=False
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
