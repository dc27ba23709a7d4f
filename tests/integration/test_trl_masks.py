"""Masks from stock templates, against the templates that TRL has rewritten for training."""

import re
from collections import Counter
from importlib.util import find_spec
from pathlib import Path

import pytest
import transformers
from jinja2 import TemplateError
from support.chats import CHATS, OURS, THEIRS, in_parts, masked, tokenizer_for, tools_of
from support.corpus import corpus, json_lines, save
from transformers.utils.chat_template_utils import render_jinja_template

pytestmark = pytest.mark.skipif(not find_spec("trl"), reason="it is in the integration extra")

# On earlier questions, some training templates keep reasoning that the stock one drops.
ONE_QUESTION = [CHATS["reasoning"][:2], [CHATS["tools"][0], *CHATS["tools"][4:]]]


def template(name):
    path = Path(find_spec("trl").origin).parent / "chat_templates" / f"{name}.jinja"
    return path.read_text(encoding="utf-8") if path.exists() else None


def without_blocks(stock):
    """A few have blocks of their own, which would leave nothing to find."""
    stock = re.sub(r"(\{%-?\s*)generation\b", r"\1if true", stock)
    return re.sub(r"(\{%-?\s*)endgeneration\b", r"\1endif", stock)


def pairs():
    """A later version of a stock template may share the training template of the first."""
    for path in sorted(Path(find_spec("trl").origin).parent.glob("chat_templates/*.jinja")):
        name, first = path.stem, re.sub(r"_v\d+$", "", path.stem)
        if training := template(f"{name}_training") or template(f"{first}_training"):
            yield name, without_blocks(template(name)), training


def comparisons(stock, training):
    """For each chat that both render alike: its text, and each token's span and two masks."""
    tok = tokenizer_for(stock)
    for chat in [*CHATS.values(), in_parts(CHATS["turns"]), *ONE_QUESTION]:
        chat = [
            m | {"thinking": m["reasoning_content"]} if "reasoning_content" in m else m
            for m in chat
        ]
        try:
            text = tok.apply_chat_template(chat, tools_of(chat), tokenize=False)
            options = {"return_assistant_tokens_mask": True, **tok.special_tokens_map}
            (same,), (blocks,) = render_jinja_template(
                [chat], tools_of(chat), chat_template=training, **options
            )
        except (TemplateError, TypeError):
            continue
        if text == same and OURS.search(text):
            _, offsets, mask = masked(tok, chat)
            expected = [
                int(any(a < end and start < b for a, b in blocks)) for start, end in offsets
            ]
            yield text, list(zip(offsets, mask, expected, strict=True))


@pytest.mark.slow
def test_the_words_of_every_message_are_masked_alike():
    compared = Counter()
    for name, stock, training in pairs():
        for text, tokens in comparisons(stock, training):
            words = [word.span() for word in (*OURS.finditer(text), *THEIRS.finditer(text))]
            for (start, end), ours, theirs in tokens:
                assert ours == theirs or not any(a < end and start < b for a, b in words), name
            compared[name] += 1
    assert len(compared) > 90


def test_a_step_on_the_shards_has_the_loss_of_trls_own_preparation(tmp_path, monkeypatch):
    import datasets
    import trl

    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY", True)
    monkeypatch.setattr("datasets.config.HF_HUB_OFFLINE", True)
    model, rows = tmp_path / "model", [{"messages": CHATS[n]} for n in ("turns", "system", "empty")]
    tokenizer_for(template("llama3")).save_pretrained(model)
    file = save(tmp_path / "chats.jsonl", json_lines(rows))
    assert corpus(tmp_path / "out", file, "--chat", "--max-length", 70, model=model).status == 0
    shards = datasets.Dataset.from_parquet(str(tmp_path / "out/*.parquet"), cache_dir=tmp_path)

    def loss(rows, **options):
        tok = transformers.AutoTokenizer.from_pretrained(model)
        transformers.set_seed(0)
        sizes = {"vocab_size": len(tok), "n_embd": 8, "n_layer": 1, "n_head": 1}
        gpt = transformers.GPT2LMHeadModel(transformers.GPT2Config(**sizes))
        options |= {"use_cpu": True, "bf16": False, "report_to": [], "save_strategy": "no"}
        config = trl.SFTConfig(str(tmp_path), max_steps=1, max_length=70, **options)
        trainer = trl.SFTTrainer(gpt, config, train_dataset=rows, processing_class=tok)
        return list(trainer.train_dataset["labels"]), trainer.train().training_loss

    chats = datasets.Dataset.from_list(rows)
    assert loss(shards) == loss(chats, assistant_only_loss=True)
    assert loss(shards)[1] != loss(chats)[1]
