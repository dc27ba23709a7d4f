"""Exports beside their peers: speed and load time in Node, and the time to open a model from C.

    python benchmarks/exports node CORPUS FOLDER...
    python benchmarks/exports c FOLDER...
    python benchmarks/exports bindings CORPUS FOLDER...

In Node each figure comes from a fresh process. Loading takes in the imports, the files and one
short text. A tenth of the text then warms the compiler up, and the rest is timed, each document
once. The peer is hypertok if it has a vocabulary of the folder's name, and else
@huggingface/tokenizers; npm installs them.
"""

import argparse
import ctypes
import gzip
import json
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import bindings

HERE = Path(__file__).parent


def exported(folder: Path, target: str, scratch: Path) -> Path:
    out = scratch / f"{folder.name}-{target}"
    command = ["isotok", "export", folder, "--as-written", "--target", target, "--out", out]
    subprocess.run([sys.executable, "-m", *command], check=True, stdout=subprocess.DEVNULL)
    return out


def write_texts(corpus: Path, megabytes: float, file: Path) -> float:
    """Returns the megabytes that are timed."""
    warming, timed, size = [], [], 0.0
    for line in corpus.read_bytes().splitlines():
        text = json.loads(line)["text"]
        (warming if size < megabytes / 10 else timed).append(text)
        if (size := size + len(text.encode()) / 1e6) >= megabytes:
            break
    file.write_text(json.dumps({"warming": warming, "timed": timed}))
    return len("".join(timed).encode()) / 1e6


def race_in_node(options: argparse.Namespace, scratch: Path) -> None:
    for name in ("entrant.mjs", "package.json"):
        shutil.copy(HERE / name, scratch)
    subprocess.run(["npm", "install", "--silent", "--ignore-scripts"], cwd=scratch, check=True)
    megabytes = write_texts(options.corpus, options.megabytes, scratch / "texts.json")

    def run(library: str, place: object) -> dict:
        command = ["node", "entrant.mjs", library, str(place), "texts.json"]
        return json.loads(subprocess.check_output(command, cwd=scratch))

    print("| model | peer | speed | load time | documents that differ |\n|---|---|---|---|---|")
    for folder in options.folders:
        vocabulary = f"@hypertok/vocab-{folder.name}"
        has_vocabulary = (scratch / "node_modules" / vocabulary).exists()
        peer = ("hypertok", vocabulary) if has_vocabulary else ("@huggingface/tokenizers", folder)
        entrants = [("isotok", exported(folder, "js", scratch)), peer]
        rounds = [[run(*entrant) for entrant in entrants] for _ in range(options.rounds)]
        speed = [megabytes / min(each[i]["seconds"] for each in rounds) for i in (0, 1)]
        load = [1000 * min(each[i]["load"] for each in rounds) for i in (0, 1)]
        ours, theirs = (result["digests"] for result in rounds[0])
        print(
            f"| {folder.name} | {peer[0]} "
            f"| {speed[0] / speed[1]:.1f}× ({speed[0]:.0f} and {speed[1]:.1f} MB/s) "
            f"| {load[0] / load[1]:.2f}× ({load[0]:.0f} and {load[1]:.0f} ms) "
            f"| {sum(map(int.__ne__, ours, theirs))} of {len(ours)} |",
            flush=True,
        )


def seconds_to_open(library: str, path: str) -> float:
    """It runs in a fresh process, so that no memory has been touched before."""
    if library == "tokenizers":
        from tokenizers import Tokenizer

        start = time.perf_counter()
        _ = Tokenizer.from_file(path)
    else:
        start = time.perf_counter()
        tok = ctypes.c_void_p()
        assert not ctypes.CDLL(library).isotok_open(path.encode(), None, ctypes.byref(tok))
    return time.perf_counter() - start


def open_from_c(options: argparse.Namespace, scratch: Path) -> None:
    exports = [exported(folder, "c", scratch) for folder in options.folders]
    library = scratch / "isotok.so"
    build = ["c++", "-std=c++20", "-O2", "-shared", "-fPIC", "isotok.cpp", "-o", library]
    subprocess.run(build, cwd=exports[0], check=True)

    def milliseconds(library: object, path: Path) -> float:
        command = [sys.executable, __file__, "open", str(library), path]
        return 1000 * min(float(subprocess.check_output(command)) for _ in range(options.rounds))

    print("| model | time to open | size, gzipped |\n|---|---|---|")
    for folder, export in zip(options.folders, exports, strict=True):
        files = export / "model.isotok", folder / "tokenizer.json"
        ours, theirs = milliseconds(library, files[0]), milliseconds("tokenizers", files[1])
        sizes = [len(gzip.compress(file.read_bytes(), 6)) / 1e6 for file in files]
        print(
            f"| {folder.name} | 1/{theirs / ours:.0f} ({ours:.1f} and {theirs:.0f} ms) "
            f"| {sizes[0] / sizes[1]:.2f}× ({sizes[0]:.2f} MB) |",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    modes = parser.add_subparsers(required=True)
    node, c = modes.add_parser("node"), modes.add_parser("c")
    node.add_argument("corpus", type=Path, help='JSON Lines with a field "text"')
    node.add_argument("--megabytes", type=float, default=8)
    for mode, run in ((node, race_in_node), (c, open_from_c)):
        mode.add_argument("folders", nargs="+", type=lambda name: Path(name).absolute())
        mode.add_argument("--rounds", type=int, default=3, help="the fastest of each counts")
        mode.set_defaults(run=run)
    bindings.configure(modes.add_parser("bindings", description=bindings.__doc__.split("\n")[0]))
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        options.run(options, Path(scratch))


if sys.argv[1:2] == ["open"]:
    print(seconds_to_open(*sys.argv[2:]))
else:
    main()
