"""Measure isotok's speed as ratios to others in the same run. docs/speed.md describes the jobs.

`calls` times the calls of everyday programs beside transformers, and `peers` races every installed
peer. `stand-ins` times transformers and tokenizers with and without isotok, and `tiktoken` does
that for the encodings named as models. All add their cells to a file, from which the tables and
the chart are made.
"""

import argparse
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import calls
import stand_ins
from entrants import ENTRANTS, PEERS
from huggingface_hub import snapshot_download
from peers import JOBS, Race, Rules
from report import Cell, chart, tables

HUB_MODELS = [
    "openai-community/gpt2",
    "google-bert/bert-base-uncased",
    "FacebookAI/xlm-roberta-base",
]


def folder_of(model: str) -> Path:
    if Path(model).is_dir():
        return Path(model)
    files = ["tokenizer*.json", "config.json", "*.jinja"]
    return Path(snapshot_download(model, allow_patterns=files))


def measure(contest: str, model: str, corpora: list[Path], rules: Rules) -> Iterator[Cell]:
    if contest == "tiktoken":
        yield from stand_ins.tiktoken_cells(model, corpora)
        return
    name, folder = Path(model).name, folder_of(model)
    if contest == "stand-ins":
        yield from stand_ins.cells(name, folder, corpora)
        return
    if contest == "calls":
        yield from calls.cells(name, folder, corpora)
        return
    with TemporaryDirectory() as work:
        yield from Race(name, folder, Path(work), rules).cells(corpora)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("contest", choices=["calls", "stand-ins", "tiktoken", "peers", "report"])
    parser.add_argument("corpora", nargs="*", type=Path, help='JSON Lines with a field "text"')
    parser.add_argument("--models", nargs="+", default=HUB_MODELS, help="hub names or folders")
    parser.add_argument("--runs", type=int, default=3, help="of each job of `peers`")
    parser.add_argument("--jobs", nargs="+", default=JOBS, choices=JOBS, help="of `peers`")
    parser.add_argument("--peers", nargs="*", default=PEERS, choices=ENTRANTS, help="who may enter")
    parser.add_argument("--trials", type=Path, help="a folder that keeps trials for later races")
    parser.add_argument("--cells", type=Path, default=Path("cells.jsonl"), help="the file")
    parser.add_argument("--chart", type=Path, help="where to draw the chart")
    options = parser.parse_args()
    if options.contest != "report":
        if not options.corpora:
            parser.error("name at least one corpus")
        rules = Rules(options.jobs, options.peers, options.runs, options.trials)
        with options.cells.open("a", buffering=1) as file:
            for model in options.models:
                for cell in measure(options.contest, model, options.corpora, rules):
                    print(json.dumps(cell), file=file)
                    print(*cell[:3], f"{cell.ratio:.2f}× {cell.peer}", file=sys.stderr)
    measured = (Cell(*json.loads(line)) for line in options.cells.read_text().splitlines())
    latest = list({cell[:3]: cell for cell in measured}.values())
    print(tables(latest))
    if options.chart:
        chart(latest, options.chart)


main()
