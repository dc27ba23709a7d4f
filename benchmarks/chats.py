"""Time loss masks beside ids alone, and `isotok corpus --chat` beside `datasets.map`.

The chats have one to four questions and answers, cut from the texts of the given JSON Lines files.
Some have a system message, reasoning, or a tool call with its result.

The peer prepares rows as TRL does, with `transformers` and TRL's training template. It is slow, so
it gets the first chats only, and its imports and the loading of its tokenizer are not timed. Our
time is that of the whole command. The ids of those chats are compared with `transformers`.
"""

import argparse
import json
import os
import sys
import tempfile
import time
from importlib.util import find_spec
from itertools import cycle
from pathlib import Path
from random import Random

from corpus import MB, lines_of, run_command

from isotok import Tokenizer
from isotok.runtime.engines import usable_cores


def tool(name):
    parameters = {"type": "object", "properties": {"query": {"type": "string"}}}
    function = {"name": name, "description": f"Ask the {name}.", "parameters": parameters}
    return {"type": "function", "function": function}


def chats(files, count):
    random = Random(0)
    texts = cycle([json.loads(line)["text"] for file in files for line in lines_of(file)])

    def message(role, most, **fields):
        return {"role": role, "content": next(texts)[: random.randrange(20, most)], **fields}

    for _ in range(count):
        messages, tools = [message("system", 300)] * (random.random() < 0.5), None
        thinks = random.random() < 0.3
        for _ in range(random.randint(1, 4)):
            messages.append(message("user", 600))
            if random.random() < 0.1:
                tools = tools or [tool(f"index_{n}") for n in random.sample(range(50), 2)]
                function = {"name": tools[0]["function"]["name"]}
                function["arguments"] = {"query": next(texts)[:40]}
                calls = [{"type": "function", "function": function}]
                messages += [{"role": "assistant", "content": "", "tool_calls": calls}]
                messages += [message("tool", 600)]
            reasoning = {"reasoning_content": next(texts)[:1000]} if thinks else {}
            messages.append(message("assistant", 2000, **reasoning))
        yield {"messages": messages, "tools": tools}


def masks(model, rows, rounds):
    """Each round has new chats, so that nothing is known but what a real run would know."""
    tok, seconds = Tokenizer.from_pretrained(model), {False: 0.0, True: 0.0}
    tok.apply_chat_template(rows[-1]["messages"], return_assistant_tokens_mask=True)  # imports
    for number in range(rounds):
        for with_masks in (False, True) if number % 2 else (True, False):
            start = time.process_time()
            for row in rows[number::rounds]:
                tok.apply_chat_template(
                    row["messages"], row["tools"], return_assistant_tokens_mask=with_masks
                )
            seconds[with_masks] += time.process_time() - start
    alone, both = (1e6 * seconds[with_masks] / len(rows) for with_masks in (False, True))
    print(f"a chat: ids {alone:.0f} µs, ids and mask {both:.0f} µs, {both / alone:.2f} times")


def saved(rows, path):
    """Tools as a string, as TRL advises: Arrow would give each schema the keys of all."""
    lines = (json.dumps(row | {"tools": json.dumps(row["tools"])}) + "\n" for row in rows)
    path.write_text("".join(lines), encoding="utf-8")
    return path


def peer(model, training, rows, scratch):
    """Chats a second, in the better of one process and one for each core."""
    import datasets
    import pyarrow.parquet as pq
    from transformers import AutoTokenizer

    datasets.config.HF_HUB_OFFLINE = True  # or it reports each load to the hub
    datasets.disable_progress_bars()
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    tok, file = AutoTokenizer.from_pretrained(model), saved(rows, scratch / "sample.jsonl")
    templates = Path(find_spec("trl").origin).parent / "chat_templates"
    options = {"chat_template": (templates / f"{training}.jinja").read_text(encoding="utf-8")}

    def encode(row):
        encoded = tok.apply_chat_template(
            row["messages"], json.loads(row["tools"]), return_assistant_tokens_mask=True, **options
        )
        return {name: encoded[name] for name in ("input_ids", "assistant_masks")}

    rates = []
    for processes in usable_cores(), None:
        start = time.perf_counter()
        data = datasets.Dataset.from_json(str(file), cache_dir=str(scratch / f"peer-{processes}"))
        data.map(encode, num_proc=processes, remove_columns=data.column_names, new_fingerprint="0")
        rates.append(len(rows) / (time.perf_counter() - start))
        print(f"datasets.map, num_proc={processes}, {len(rows):,} chats: {rates[-1]:,.0f} chats/s")
    found = pq.read_table(scratch / "out")["input_ids"][: len(rows) : 10].to_pylist()
    if found != [tok.apply_chat_template(r["messages"], r["tools"]).input_ids for r in rows[::10]]:
        sys.exit("the ids differ")
    return max(rates)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("training", help="TRL's template for the model, such as qwen3_training")
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--chats", type=int, default=50_000)
    parser.add_argument("--peer-chats", type=int, default=2000)
    given = parser.parse_args()
    rows = list(chats(given.files, given.chats))
    masks(given.model, rows[:6000], rounds=20)
    with tempfile.TemporaryDirectory() as folder:
        file = saved(rows, Path(folder, "chats.jsonl"))
        _, seconds, usage = run_command(given.model, file, Path(folder, "out"), "--chat")
        rate, cores = len(rows) / seconds, (usage.ru_utime + usage.ru_stime) / seconds
        size = f"{len(rows):,} chats, {file.stat().st_size / MB:.0f} MB"
        print(f"isotok corpus --chat, {size}: {rate:,.0f} chats/s, {cores:.2f} cores busy")
        if given.peer_chats:
            theirs = peer(given.model, given.training, rows[: given.peer_chats], Path(folder))
            print(f"{rate / theirs:.1f} times the peer")


if __name__ == "__main__":
    main()
