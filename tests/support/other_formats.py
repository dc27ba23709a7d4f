"""Small files in the formats other than tokenizer.json, and texts to try on them."""

import base64
import io
import json
import random
from functools import cache

import sentencepiece
import tokenizers

from isotok import Tokenizer

PROSE = [
    "the quick brown fox jumps over the lazy dog, and then the other fox sleeps.",
    "she sells sea shells; he isn't selling 12345 of them at 6.78 (each)!",
    "Über größere Flüsse führen schöne Brücken.  Two   spaces and <b>bold</b> text",
    "灯台の光 and the  sea of   shells",
]
TOKENS = [bytes([byte]) for byte in range(256)]
TOKENS += [b"th", b"he", b"the", b" the", b"aa", b"aaa", b"12", b"123", b"34", b"  ", b"\xc3\xa9"]
TOKENS += [b"xyz", b"'s", b"\n\n"]  # no merge reaches the first
PATTERN = r"'(?i:[sdmt]|ll)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+| ?[^\s\p{L}\p{N}]++|\s++$|\s"


def texts(*more, count=150):
    """Seeded mixtures of words, runs of spaces, unknown characters and reserved spellings."""
    parts = [*" ".join(PROSE).split(), *"   \n\t▁é😀灯<>a", "  ", "<s>", "</s>", "<unk>", "<0x41>"]
    parts += ["aaaaa", "xyz", "'S", " " * 17, *more * 4]
    choose = random.Random(7).choices
    return ["", *parts, *PROSE, *("".join(choose(parts, k=2 + n % 9)) for n in range(count))]


def b64(token):
    return base64.b64encode(token).decode()


def ranks(tokens=TOKENS):
    return "".join(f"{b64(token)} {rank}\n" for rank, token in enumerate(tokens)).encode()


def tekken(**changes):
    specials = ["<unk>", "<s>", "</s>", "[INST]"]
    sizes = {"default_vocab_size": len(TOKENS) + 4, "default_num_special_tokens": 6}
    return json.dumps(
        {
            "config": {"pattern": r" ?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+|\s+", "version": "v11"}
            | sizes,
            "vocab": [
                {"rank": rank, "token_bytes": b64(token), "token_str": None}
                for rank, token in enumerate(TOKENS)
            ],
            "special_tokens": [
                {"rank": rank, "token_str": token, "is_control": True}
                for rank, token in enumerate(specials)
            ],
        }
        | changes
    ).encode()


def rwkv(tokens=TOKENS):
    return "".join(f"{id} {t!r} {len(t)}\n" for id, t in enumerate(tokens, start=1)).encode()


@cache
def trained(model_type, **options):
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(PROSE * 3),
        model_writer=model,
        model_type=model_type,
        vocab_size=120 + 256 * options.get("byte_fallback", 0),
        hard_vocab_limit=False,
        num_threads=1,
        minloglevel=2,
        **{"normalization_rule_name": "identity"} | options,
    )
    return model.getvalue()


def written(folder, name, data):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(data)
    return folder / name


def assert_gives(tok, encode, samples, folder=None, inexact=False):
    """With `folder`, also once saved there and loaded by `tokenizers` and by isotok."""
    expected = [encode(text) for text in samples]
    for text, ids in zip(samples, expected, strict=True):
        assert tok.encode(text) == ids, text
    if folder:
        tok.save_pretrained(folder, inexact=inexact)
        standard = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
        assert [row.ids for row in standard.encode_batch(samples)] == expected
        assert Tokenizer.from_pretrained(folder)(samples)["input_ids"] == expected
