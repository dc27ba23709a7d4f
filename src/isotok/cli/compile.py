"""Store a model's tables in the cache, so that later loads compile nothing.

Run it when you build a container's image. The cache is the folder ISOTOK_CACHE, by default
~/.cache/isotok, and can be read-only from then on.
"""

import os
import stat
import warnings
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import suppress

from isotok.calls import infilling
from isotok.cli import FINE, options, streams
from isotok.embedding import EmbeddingInputs, tokenizers_of
from isotok.errors import SpecError
from isotok.request import LITERAL
from isotok.runtime import Runtime
from isotok.runtime.engines import has_kernel
from isotok.source.files import can_be_hub_name
from isotok.tokenizer import runtime_of

EXAMPLE = "isotok compile sentence-transformers/all-MiniLM-L6-v2"


def configure(parser: ArgumentParser) -> None:
    options.add_model(parser)
    parser.add_argument(
        "--transformers",
        action="store_true",
        help="also store what isotok.AutoTokenizer needs; transformers must be installed",
    )


def run(given: Namespace) -> int:
    has_kernel(required=True)
    from isotok.native import disk_cache  # it cannot be imported without the kernel

    if given.engine == "python":
        raise ValueError("the Python engine has no tables to store; leave out --engine")
    if not (cache := disk_cache.folder()):
        raise ValueError("ISOTOK_CACHE is empty, which turns the cache off; set it to a folder")
    disk_cache.failures.pop(cache, None)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "cannot store tables")  # here that is an error
        for model in _spellings(given.model):
            for runtime in _loaded(Namespace(**vars(given) | {"model": model})):
                for each in _with_variants(runtime):
                    _compile(each)
        if given.transformers:
            _compile_for_transformers(given)
    if failure := disk_cache.failures.get(cache):
        raise OSError(f"{failure}; set ISOTOK_CACHE to a folder that can be written")
    print(streams.harmless(os.path.abspath(cache)))
    if not all(entry.stat().st_mode & stat.S_IROTH for entry in disk_cache.entries()):
        streams.tell("warning: other users cannot read the tables; to let them, use chmod -R a+rX")
    return FINE


def _spellings(model: str) -> list[str]:
    """A folder's name is part of the key if it could be a hub name, so both kinds are stored."""
    if not os.path.isdir(model):
        return [model]
    with suppress(ValueError):  # on Windows, there is no path to another drive
        for relative in filter(can_be_hub_name, [model, os.path.relpath(model)]):
            return [relative, os.path.abspath(model)]
    return [model]


def _loaded(given: Namespace) -> Iterator[Runtime]:
    """The tokenizers of `EmbeddingInputs` and of `Tokenizer`. A model may lack either."""
    for_embedding, problem = [], None
    if not os.path.isfile(given.model):
        try:
            inputs = EmbeddingInputs.from_pretrained(
                given.model, revision=given.revision, as_written=given.as_written
            )
            for_embedding = tokenizers_of(inputs)
        except SpecError:
            pass  # most models are not for embedding, and a later load is refused alike
        except OSError as error:
            problem = error
    yield from map(runtime_of, for_embedding)
    try:
        yield runtime_of(options.tokenizer(given))
    except FileNotFoundError:
        if not for_embedding:
            raise
    if problem:
        warnings.warn(f"nothing is stored for EmbeddingInputs: {problem}", stacklevel=1)


def _with_variants(runtime: Runtime) -> Iterator[Runtime]:
    """Also those that start at the first `text_target`, infilling text or literal chat."""
    yield runtime
    yield runtime.variant("target")
    if marker := runtime.settings["infilling_marker"]:
        yield from (infilling.rearranged(runtime, f"a{marker}b", it)[0] for it in (True, False))
    try:
        from jinja2 import TemplateError

        from isotok.chat.literal import control_tokens
    except ImportError:
        return  # without the extra [chat], no template is ever rendered
    stated = runtime.settings["chat_template"]
    for template in [stated] if isinstance(stated, str) else (stated or {}).values():
        with suppress(TemplateError):
            yield control_tokens(runtime, template).flagged(runtime)


def _compile(runtime: Runtime) -> None:
    if runtime.kind != "native":
        reasons = "; ".join(runtime.python_stages)
        problem = f"its tables cannot be stored, as it needs Python for this: {reasons}"
        raise SpecError(runtime.source.name, "", problem)
    runtime.engine.count([""], False, LITERAL, None)  # some tokenizers need a second base for that


def _compile_for_transformers(given: Namespace) -> None:
    from isotok.transformers import AutoTokenizer

    tok = AutoTokenizer.from_pretrained(given.model, revision=given.revision)
    if tok.engine != "native":
        problem = "isotok does not run it inside transformers, so there are no tables to store"
        raise SpecError(given.model, "", problem)
    tok("", literal=True)
    if getattr(tok, "tgt_lang", None):
        tok(text_target="")
