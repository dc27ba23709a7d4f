"""Write fixtures/: a small tokenizer of each family, and what `transformers` makes of it.

    python scripts/make_fixtures.py [FOLDER]

The vocabularies are learnt from the text below. Running it again gives the same files.
"""

import json
import math
import sys
from collections import Counter
from pathlib import Path

from tokenizers import (
    AddedToken,
    Regex,
    Tokenizer,
    decoders,
    models,
    normalizers,
    pre_tokenizers,
    processors,
    trainers,
)
from transformers import AutoTokenizer

TRAINING_TEXT = """\
The ferry leaves the harbour at seven, and it's never late. We don't mind the rain; they've
brought coats, and I'm sure you're warm enough. Hello, world! Is the lighthouse open today?
The keeper counted 1,204 steps in 2019 and 1,205 steps in 2020 (nobody knows why).
A tokenizer turns text into tokens, and tokens into numbers. The numbers go into the model.
def count(words):\n    return len(words) + 1  # the user asked, the assistant answered
Der Fährmann grüßt. Le café près du phare est fermé. El niño mira el mar. Маяк светит ночью.
灯台の光は海を照らす。渡船七点出发。 🌊 ⛵ "quoted" {braces}
[brackets] <angles> a/b a_b a-b | = : % &
the quick brown fox jumps over the lazy dog THE QUICK BROWN FOX JUMPS OVER THE LAZY DOG 3456789
"""
TEXTS = [
    "",
    " ",
    "Hello, world!",
    "  The ferry   isn't late.\r\n\tWe've 12345 coats \n",
    "Der Fährmann grüßt; cafe\u0301, ＦＥＲＲＹ, ﬁne",
    "灯台の光は海を照らす。 Маяк 🌊👩‍👩‍👧 𝔘",
    "nul\x00 bell\x07 del\x7f soft\xadhyphen \ufeff\ufffd",
    "unhappiness " + "z" * 120,
]
CASE_AWARE_SPLIT = (
    r"[^\r\n\p{L}\p{N}]?\p{Lu}*[\p{Ll}\p{Lo}\p{M}]+(?i:'s|'t|'re|'ve|'m)?"
    r"|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
CHAT_TEMPLATE = """\
{% if tools %}
<|turn|>tools
{% for tool in tools %}
{{ tool | tojson }}
{% endfor %}
<|end|>
{% endif %}
{% for message in messages %}
{{ '<|turn|>' + message.role }}
{% if message.role == 'assistant' %}
{% generation %}
{% if message.reasoning_content %}<think>{{ message.reasoning_content }}</think>{% endif %}
{{ message.content.split('</think>')[-1] ~ eos_token }}
{% endgeneration %}
{% elif message.content is string %}
{{ message.content | trim }}<|end|>
{% else %}
{{ message.content | map(attribute='text') | join }}<|end|>
{% endif %}
{% endfor %}
{% if add_generation_prompt %}
<|turn|>assistant
{% endif %}
"""
REQUESTS = [
    {"id": "padded", "text": "Hello, world!", "sequence_length": 12},
    {"id": "cut", "text": "The ferry leaves the harbour at seven.", "sequence_length": 6},
    {"id": "empty", "text": "", "sequence_length": 4},
    {"id": "template only", "text": "The keeper", "sequence_length": 2},
    {"id": "untrimmed", "text": "  café\r\n", "sequence_length": 12},
    {"id": 6, "text": "missing\x00\x07 bytes [MASK] 灯台", "sequence_length": 24},
]
GENERIC = "PreTrainedTokenizerFast"


def learn_bpe(pre_tokenizer, size, alphabet=(), normalizer=None):
    """A vocabulary, in the order of its ids, and its merges."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizer, pre_tokenizer
    trainer = trainers.BpeTrainer(vocab_size=size, initial_alphabet=alphabet, show_progress=False)
    tokenizer.train_from_iterator([TRAINING_TEXT], trainer)
    model = json.loads(tokenizer.to_str())["model"]
    return list(model["vocab"]), [tuple(pair) for pair in model["merges"]]


def numbered(tokens):
    return {token: number for number, token in enumerate(dict.fromkeys(tokens))}


def template(tokenizer, single, pair):
    names = sorted({part.split(":")[0] for part in pair.split() if not part.startswith("$")})
    specials = [(name, tokenizer.token_to_id(name)) for name in names]
    return processors.TemplateProcessing(single=single, pair=pair, special_tokens=specials)


def embedding_bpe():
    """Shaped like Granite's: byte-level, but without the bytes that its training text lacks."""
    split = pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(Regex(CASE_AWARE_SPLIT), "isolated"),
            pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
        ]
    )
    vocab, merges = learn_bpe(split, 330)
    tokenizer = Tokenizer(models.BPE(numbered([*vocab, "Ġisn't"]), merges, ignore_merges=True))
    tokenizer.pre_tokenizer, tokenizer.decoder = split, decoders.ByteLevel()
    tokenizer.add_special_tokens(["<|start|>", "<|pad|>", "<|return|>"])
    tokenizer.add_special_tokens([AddedToken("[MASK]", single_word=True, normalized=False)])
    single = "<|start|> $A <|return|>"
    tokenizer.post_processor = template(tokenizer, single, f"{single} $B <|return|>")
    tokenizer.enable_truncation(16)
    tokenizer.enable_padding(pad_id=tokenizer.token_to_id("<|pad|>"), pad_token="<|pad|>")
    roles = {"cls_token": "<|start|>", "sep_token": "<|return|>", "pad_token": "<|pad|>"}
    return tokenizer, {"tokenizer_class": GENERIC, "model_max_length": 64, **roles}


def chat_bpe():
    """Byte-level with all bytes, trimmed offsets, no pad token, and a chat template."""
    split = pre_tokenizers.ByteLevel(add_prefix_space=False)
    vocab, merges = learn_bpe(split, 420, pre_tokenizers.ByteLevel.alphabet())
    tokenizer = Tokenizer(models.BPE(numbered(vocab), merges))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.NFC(), split
    tokenizer.post_processor = processors.ByteLevel(trim_offsets=True)
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.add_special_tokens(["<|turn|>", "<|end|>", "<|user|>", "<|image|>"])
    tokenizer.add_tokens(["<think>", "</think>", "<b>"])
    roles = {
        "eos_token": "<|end|>",
        "image_token": "<|image|>",
        "extra_special_tokens": ["<|turn|>"],
    }
    return tokenizer, {"tokenizer_class": GENERIC, "chat_template": CHAT_TEMPLATE, **roles}


def byte_fallback():
    """Shaped like Llama 2's, whose class rebuilds the pipeline and pads on the left."""
    vocab, merges = learn_bpe(pre_tokenizers.Metaspace(), 260)
    specials, fallback = ["<unk>", "<s>", "</s>"], [f"<0x{byte:02X}>" for byte in range(256)]
    options = {"unk_token": "<unk>", "fuse_unk": True, "byte_fallback": True}
    tokenizer = Tokenizer(models.BPE(numbered(specials + fallback + vocab), merges, **options))
    tokenizer.normalizer = normalizers.Sequence(
        [normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")]
    )
    tokenizer.decoder = decoders.Sequence(
        [
            decoders.Replace("▁", " "),
            decoders.ByteFallback(),
            decoders.Fuse(),
            decoders.Strip(" ", 1),
        ]
    )
    tokenizer.add_special_tokens(specials)
    tokenizer.post_processor = template(tokenizer, "<s> $A", "<s> $A <s>:1 $B:1")
    return tokenizer, {
        "tokenizer_class": "LlamaTokenizer",
        "pad_token": "</s>",
        "model_max_length": 48,
    }


def wordpiece():
    normalizer, split = normalizers.BertNormalizer(), pre_tokenizers.BertPreTokenizer()
    vocab, _ = learn_bpe(split, 230, normalizer=normalizer)
    specials = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    endings = [f"##{piece}" for piece in vocab if len(piece) <= 2 and piece.isalnum()]
    tokenizer = Tokenizer(models.WordPiece(numbered(specials + vocab + endings), unk_token="[UNK]"))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizer, split
    tokenizer.decoder = decoders.WordPiece()
    tokenizer.add_special_tokens(specials)
    tokenizer.post_processor = template(tokenizer, "[CLS] $A [SEP]", "[CLS] $A [SEP] $B:1 [SEP]:1")
    config = {"model_max_length": 32, "clean_up_tokenization_spaces": True}
    return tokenizer, {"tokenizer_class": "BertTokenizer", **config}


def unigram():
    """Its special tokens are ordinary entries too, as in SentencePiece models."""
    vocab, _ = learn_bpe(pre_tokenizers.Metaspace(), 280)
    specials, text = ["<s>", "<pad>", "</s>", "<unk>"], "▁" + TRAINING_TEXT.replace(" ", "▁")
    scores = [(piece, round(math.log(text.count(piece) / len(text)), 3)) for piece in vocab]
    tokenizer = Tokenizer(models.Unigram([(token, 0.0) for token in specials] + scores, unk_id=3))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.NFKC(), pre_tokenizers.Metaspace()
    tokenizer.decoder = decoders.Metaspace()
    tokenizer.add_special_tokens([*specials, AddedToken("<mask>", lstrip=True, normalized=False)])
    tokenizer.post_processor = template(tokenizer, "<s> $A </s>", "<s> $A </s> </s> $B </s>")
    roles = dict(zip(["bos_token", "pad_token", "eos_token", "unk_token"], specials, strict=True))
    return tokenizer, {"tokenizer_class": GENERIC, "truncation_side": "left", **roles}


def wordlevel():
    """The least that a tokenizer can be: no normalizer, template or decoder."""
    split = pre_tokenizers.Whitespace()
    words = Counter(word for word, _ in split.pre_tokenize_str(TRAINING_TEXT))
    vocab = numbered(["[UNK]", "[PAD]", *(word for word, _ in words.most_common())])
    tokenizer = Tokenizer(models.WordLevel(vocab, unk_token="[UNK]"))
    tokenizer.pre_tokenizer = split
    tokenizer.add_special_tokens(["[UNK]", "[PAD]"])
    return tokenizer, {"tokenizer_class": GENERIC, "unk_token": "[UNK]", "pad_token": "[PAD]"}


def vectors(reference):
    added = list(reference.get_added_vocab())
    for text in [*TEXTS, "a " + " b".join(added), "x".join(added) + " "]:
        result = reference(text, return_offsets_mapping=True)
        ids, offsets = result["input_ids"], result["offset_mapping"]
        yield {"text": text, "ids": ids, "offsets": offsets, "decoded": reference.decode(ids)}


def answers(reference):
    for request in REQUESTS:
        length = request["sequence_length"]
        result = reference(
            request["text"], padding="max_length", truncation=True, max_length=length
        )
        yield {"id": request["id"], **result}


def write(path, text):
    path.write_text(text + "\n", encoding="utf-8", newline="")


def write_list(path, items):
    write(path, "[\n" + ",\n".join(json.dumps(item) for item in items) + "\n]")


def main(root):
    for build in (embedding_bpe, chat_bpe, byte_fallback, wordpiece, unigram, wordlevel):
        folder = root / build.__name__.replace("_", "-")
        folder.mkdir(parents=True, exist_ok=True)
        tokenizer, config = build()
        write(folder / "tokenizer.json", tokenizer.to_str())
        write(folder / "tokenizer_config.json", json.dumps(config, indent=2))
        write_list(folder / "vectors.json", vectors(AutoTokenizer.from_pretrained(folder)))
    folder = root / "embedding-bpe"
    write_list(folder / "requests.json", REQUESTS)
    write_list(folder / "answers.json", answers(AutoTokenizer.from_pretrained(folder)))


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1] / "fixtures")
