"""Write fixtures/version2: small pipelines, each as version 1.0 and as `tokenizers` 1.x saves it.

Run it with `tokenizers` 1.x first on the path:

    pip install --no-deps --target tokenizers1 'tokenizers>=1'
    PYTHONPATH=tokenizers1 python scripts/make_version2_fixtures.py
"""

import json
from pathlib import Path

import tokenizers

FOLDER = Path(__file__).parents[1] / "fixtures" / "version2"
TEXTS = ["a b ab", " ab  a\tb\n", "ab<s>b <s> a", "a1 22b, é", "▁a ▁", ""]

PIECES = ["?", "a", "b", "ab", "1", "2", "22", "Ġ", "Ġa", "▁", "▁a", "##b"]
VOCAB = {piece: number for number, piece in enumerate(PIECES)}
BPE = {"type": "BPE", "vocab": VOCAB, "merges": ["Ġ a", "▁ a", "a b", "2 2"], "unk_token": "?"}
ENDS = {"cls": ["<s>", len(VOCAB)], "sep": ["?", 0]}
FLAGS = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
ADDED = [{"id": len(VOCAB), "content": "<s>", "special": True} | FLAGS]
BYTE_LEVEL = {"type": "ByteLevel", "add_prefix_space": True, "trim_offsets": False}
METASPACE = {"type": "Metaspace", "replacement": "▁"}


def sequence(*members: dict[str, object]) -> dict[str, object]:
    return {"type": "Sequence", "pretokenizers": members}


PIPELINES = {
    "prefix-space": {
        "model": BPE,
        "pre_tokenizer": BYTE_LEVEL,
        "post_processor": BYTE_LEVEL | {"type": "RobertaProcessing"} | ENDS,
        "decoder": BYTE_LEVEL,
    },
    "split-bytes": {
        "model": BPE,
        "pre_tokenizer": sequence(
            {
                "type": "Split",
                "pattern": {"Regex": r"\d| ?\p{L}+"},
                "behavior": "Isolated",
                "invert": False,
            },
            BYTE_LEVEL | {"add_prefix_space": False, "use_regex": False},
        ),
    },
    "metaspace-first": {
        "model": BPE,
        "pre_tokenizer": METASPACE | {"prepend_scheme": "first", "split": False},
        "decoder": METASPACE,
    },
    "unigram-words": {
        "model": {"unk_id": 0, "vocab": [[piece, -1.5 - at / 7] for piece, at in VOCAB.items()]},
        "normalizer": {"type": "Replace", "pattern": {"Regex": "1|,"}, "content": "b"},
        "pre_tokenizer": sequence({"type": "WhitespaceSplit"}, METASPACE),
    },
    "wordpiece": {
        "model": {
            "vocab": VOCAB,
            "unk_token": "?",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
        },
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing"} | ENDS,
    },
}


def write(name: str, document: object) -> None:
    (FOLDER / name).write_text(json.dumps(document, ensure_ascii=False) + "\n", encoding="utf-8")


def main() -> None:
    ids = {}
    for name, pipeline in PIPELINES.items():
        write(f"{name}.v1.json", {"version": "1.0", "added_tokens": ADDED} | pipeline)
        tokenizers.Tokenizer.from_file(FOLDER / f"{name}.v1.json").save(
            FOLDER / f"{name}.v2.json", pretty=False
        )
        saved = tokenizers.Tokenizer.from_file(FOLDER / f"{name}.v2.json").compile()
        ids[name] = {text: [int(each) for each in saved.encode(text).ids] for text in TEXTS}
    write("ids.json", ids)


if __name__ == "__main__":
    main()
