"""The folder that a command writes: `--out` and `--force`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from isotok import saving
from isotok.cli import streams
from isotok.loading.save import shadowed_vocabularies, stale_templates
from isotok.source import Source, files


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--out", metavar="DIR", required=True, help="the folder to write")
    parser.add_argument("--force", action="store_true", help="replace another tokenizer in DIR")


def check(given: Namespace, contents: saving.Contents, source: Source) -> None:
    """Raise if `contents`, which were made of `source`, may not be written."""
    if not given.force:
        rivals = [
            *stale_templates(given.out, contents),
            *shadowed_vocabularies(given.out, contents, source),
        ]
        saving.refuse_replacing(given.out, contents, rivals)


def write(
    given: Namespace, contents: saving.Contents, source: Source, leftovers: Sequence[str] = ()
) -> None:
    """Write the folder, and print the paths. `leftovers` are more files of another tokenizer."""
    check(given, contents, source)
    if not given.force:
        saving.refuse_replacing(given.out, {}, leftovers)
    stale = [*stale_templates(given.out, contents), *leftovers]
    for path in saving.write_folder(given.out, contents, stale, main=files.TOKENIZER):
        print(streams.harmless(path))
