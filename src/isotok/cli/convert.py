"""Write a tokenizer of any supported format as a tokenizer.json with the same ids.

An embedding model's settings come along.
"""

import os
from argparse import ArgumentParser, ArgumentTypeError, Namespace

from isotok import formats, saving
from isotok.cli import FINE, options, output, streams
from isotok.embedding import origin
from isotok.formats import dlib, tiktoken
from isotok.formats.file import File
from isotok.loading.rules import load
from isotok.loading.save import files_for, stale_templates
from isotok.source import Source, files

EXAMPLE = "isotok convert tokenizer.model --out my-tokenizer"


def configure(parser: ArgumentParser) -> None:
    options.add_model(parser)
    output.add_arguments(parser)
    parser.add_argument(
        "--inexact", action="store_true", help="write it even if ids can differ from the source's"
    )
    parser.add_argument("--to", choices=["dlib"], help=f"write dlib's {dlib.FILE_NAME} instead")
    parser.add_argument(
        "--pattern", metavar="REGEX", help="for tiktoken ranks: the pattern, in tiktoken's dialect"
    )
    parser.add_argument(
        "--special-token",
        metavar="TOKEN=ID",
        dest="special_tokens",
        type=_special_token,
        action="append",
        default=[],
        help="for tiktoken ranks: a special token and its id; may be repeated",
    )


def run(given: Namespace) -> int:
    has_tiktoken_flags = given.pattern is not None or given.special_tokens
    source = _ranks(given) if has_tiktoken_flags else options.source(given)
    loaded = load(source, given.inexact)
    for caveat in loaded.opened.caveats:
        streams.tell(f"warning: {source.name}: {caveat}")
    leftovers: list[str] = []
    if given.to:
        contents = {dlib.FILE_NAME: dlib.write(loaded.spec)}
    else:
        settings, leftovers = origin.beside_tokenizer(source, given.out, given.inexact)
        contents = files_for(loaded, given.out, given.inexact) | settings
    _refuse_overwriting(source, given.out, contents, leftovers)
    output.write(given, contents, source, leftovers)
    return FINE


def _special_token(text: str) -> tuple[str, int]:
    token, _, token_id = text.rpartition("=")
    if not token or not token_id.isdecimal():
        raise ArgumentTypeError(f"{text!r} is not TOKEN=ID, such as '<|endoftext|>=100257'")
    return token, int(token_id)


def _ranks(given: Namespace) -> Source:
    path, specials = given.model, dict(given.special_tokens)
    if os.path.isdir(path) or formats.recognise(File(path, files.read(path))) != "tiktoken":
        raise ValueError(f"--pattern and --special-token are for a {tiktoken.FORMAT}, not {path}")
    if len(specials) < len(given.special_tokens):
        raise ValueError("--special-token names one token twice")
    stated = {tiktoken.PATTERN: given.pattern, tiktoken.SPECIALS: specials or None}
    return Source.file(path, {key: value for key, value in stated.items() if value is not None})


def _refuse_overwriting(
    source: Source, folder: str, contents: saving.Contents, leftovers: list[str]
) -> None:
    """The files beside a vocabulary belong to its model, whether or not they were read."""
    home = os.path.dirname(source.path(files.TOKENIZER)) or os.curdir
    names = [*saving.changes(folder, contents), *stale_templates(folder, contents), *leftovers]
    for target in (os.path.join(folder, name) for name in names):
        if os.path.exists(target) and os.path.samefile(folder, home):
            raise ValueError(f"{target} lies beside what is converted; choose another --out")
