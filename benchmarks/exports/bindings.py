"""What each binding costs on a sentence and on a padded batch, as a ratio to C.

An entrant is a program that is started with a model's file, a file of sentences in UTF-8, one to a
line, and the rows of a batch. For each line of its input it does one pass over all sentences, and
answers with a line:

    time sentence      The seconds that it took to get the ids of each, by one call for each.
    time batch         Likewise for the int64 tensors of each batch, padded with the id 0.
    digest sentence    A number that starts at 0, and becomes `(31 * number + id) % 2**32` with
    digest batch       each id. Of a batch it takes all ids, then the mask, then the type ids.

The entrants are warmed up for the same time, and then take turns. The median counts, so that the
time to collect garbage is in it.

To add one, put its source in entrants/, and a function in `ENTRANTS`. That is given the target's
export in a folder that is kept, builds what is out of date, and returns the command.
"""

import argparse
import filecmp
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

SOURCES = Path(__file__).with_name("entrants")
JOBS = ("sentence", "batch")
SENTENCES, ROWS = 16_384, 32
WARMING_SECONDS, TURN_SECONDS = 1.0, 0.05

Command = list[str | Path]


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def is_stale(product: Path, *sources: Path) -> bool:
    return not product.exists() or any(s.stat().st_mtime > product.stat().st_mtime for s in sources)


def built_by_cmake(export: Path) -> Path:
    build = export / "build"
    if not (build / "CMakeCache.txt").exists():
        run("cmake", "-S", export, "-B", build)
    run("cmake", "--build", build)
    return build


def in_c(export: Path) -> Command:
    source, program = SOURCES / "entrant.c", export / "entrant"
    library = built_by_cmake(export) / "libisotok.a"
    if is_stale(program, source, library):
        run("cc", "-O3", f"-I{export}", "-c", source, "-o", export / "entrant.o")
        run("c++", export / "entrant.o", library, "-o", program)
    return [program]


def in_java(export: Path) -> Command:
    source, build = SOURCES / "Entrant.java", built_by_cmake(export)
    jar = build / "isotok.jar"
    if is_stale(export / "Entrant.class", source, jar):
        run("javac", "-cp", jar, "-d", export, source)
    # A new process pays for each page of its heap once, which takes longer than the warming.
    heap = ["-Xms256m", "-Xmx256m", "-XX:+AlwaysPreTouch"]
    return [
        "java",
        *heap,
        f"-Djava.library.path={build}",
        "-cp",
        f"{jar}{os.pathsep}{export}",
        "Entrant",
    ]


def in_swift(export: Path) -> Command:
    app = kept(SOURCES / "swift", export.with_name("swift-entrant"))
    command = ["swift", "build", "--package-path", app, "--configuration", "release"]
    subprocess.run(command, cwd=app.parent, check=True, stdout=sys.stderr)  # it has its errors too
    return [app / ".build" / "release" / "Entrant"]


def in_js(export: Path) -> Command:
    return ["node", shutil.copy(SOURCES / "entrant.mjs", export)]


# By target: the tool without which it is left out, and its function.
ENTRANTS: dict[str, tuple[str, Callable[[Path], Command]]] = {
    "c": ("cmake", in_c),
    "java": ("javac", in_java),
    "swift": ("swift", in_swift),
    "js": ("node", in_js),
}


def exported(model: Path, target: str, out: Path) -> Path:
    flags = ["--as-written", "--force", "--target", target, "--out", out]
    run(sys.executable, "-m", "isotok", "export", model, *flags)
    return out


def kept(export: Path, folder: Path) -> Path:
    """Files that have not changed keep their times, so nothing is compiled again."""

    def copy_if_changed(source: str, copy: str) -> None:
        if not (os.path.exists(copy) and filecmp.cmp(source, copy, shallow=False)):
            shutil.copyfile(source, copy)

    return shutil.copytree(export, folder, copy_function=copy_if_changed, dirs_exist_ok=True)


def sentences_of(corpus: Path) -> list[str]:
    found: list[str] = []
    with corpus.open(encoding="utf-8-sig") as lines:
        for line in lines:
            text = " ".join(json.loads(line)["text"].split())
            found += (
                s for s in re.split(r"(?<=[.!?]) |(?<=[。！？])", text) if 20 <= len(s) <= 300
            )
            if len(found) >= SENTENCES:
                break
    if len(found) < ROWS:
        sys.exit(f"{corpus} has fewer than {ROWS} sentences")
    return found[: min(SENTENCES, len(found) // ROWS * ROWS)]


def ask(entrant: subprocess.Popen, question: str) -> float:
    print(question, file=entrant.stdin, flush=True)
    if not (answer := entrant.stdout.readline()):
        sys.exit(f"{entrant.args} has ended without an answer to {question!r}")
    return float(answer)


def seconds_for_a_pass(entrant: subprocess.Popen, job: str, at_least: float) -> float:
    passes = [ask(entrant, f"time {job}")]
    while sum(passes) < at_least:
        passes.append(ask(entrant, f"time {job}"))
    return statistics.mean(passes)


def race(entrants: dict[str, subprocess.Popen], job: str, calls: int, rounds: int) -> list[str]:
    """A cell of the table for each entrant."""
    for target, entrant in entrants.items():
        if ask(entrant, f"digest {job}") != ask(entrants["c"], f"digest {job}"):
            sys.exit(f"{target} and c give different results for a {job}")
        seconds_for_a_pass(entrant, job, WARMING_SECONDS)
    turns = [
        {target: seconds_for_a_pass(each, job, TURN_SECONDS) for target, each in entrants.items()}
        for _ in range(rounds)
    ]
    return [
        f"{statistics.median(turn[target] / turn['c'] for turn in turns):.2f}× "
        f"({statistics.median(turn[target] for turn in turns) / calls * 1e6:.2f} µs)"
        for target in entrants
    ]


def compare(options: argparse.Namespace, scratch: Path) -> None:
    commands = {}
    for target in dict.fromkeys(["c", *options.targets]):
        tool, prepare = ENTRANTS[target]
        if target == "c" or shutil.which(tool):
            export = exported(options.folders[0], target, scratch / target)
            commands[target] = prepare(kept(export, options.builds / target))
        else:
            print(f"{target} is left out: it needs {tool}", file=sys.stderr)
    if not options.rounds:
        return
    sentences, texts = sentences_of(options.corpus), scratch / "sentences.txt"
    texts.write_bytes("".join(f"{sentence}\n" for sentence in sentences).encode())
    size = texts.stat().st_size / len(sentences) - 1
    print(f"{len(sentences):,} sentences of {size:.0f} bytes on average, {ROWS} to a batch\n")
    print(f"| model | call | {' | '.join(commands)} |\n|---|---|{'---|' * len(commands)}")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    for folder in options.folders:
        model = exported(folder, "c", scratch / "c") / "model.isotok"
        with ExitStack() as stack:
            entrants = {
                target: stack.enter_context(
                    subprocess.Popen([*command, model, texts, str(ROWS)], **pipes)
                )
                for target, command in commands.items()
            }
            for job, rows in zip(JOBS, (1, ROWS), strict=True):
                cells = race(entrants, job, len(sentences) // rows, options.rounds)
                print(f"| {folder.name} | {job} | {' | '.join(cells)} |", flush=True)


def configure(parser: argparse.ArgumentParser) -> None:
    def path(name: str) -> Path:
        return Path(name).absolute()

    parser.add_argument("corpus", type=path, help='JSON Lines with a field "text"')
    parser.add_argument("folders", nargs="+", type=path)
    parser.add_argument("--targets", nargs="+", choices=ENTRANTS, default=list(ENTRANTS))
    parser.add_argument("--rounds", type=int, default=15, help="0 only builds")
    parser.add_argument(
        "--builds",
        type=path,
        default=Path(__file__).absolute().parents[2] / "build" / "bindings",
        help="where builds are kept for the next run",
    )
    parser.set_defaults(run=compare)
