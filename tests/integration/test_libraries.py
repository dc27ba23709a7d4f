"""Libraries that take a tokenizer give the same results with isotok's as with the original."""

import json

import numpy as np
import pytest
import transformers
from support.data import FIXTURES, model_folder
from support.drop_in import both, only_isotok, patched
from support.fixtures import described

from isotok import Tokenizer
from isotok.transformers import TransformersTokenizer

pytestmark = pytest.mark.filterwarnings("error:transformers runs")

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
TEXTS = ["The keeper lit the lamp.", "灯台 [SEP] Größe", "Ships passed in the night. " * 60]
SCHEMA = json.dumps(
    {"type": "object", "properties": {"lit": {"type": "boolean"}}, "required": ["lit"]}
)


def need(library):
    return pytest.importorskip(library, reason="it is in the integration extra")


@pytest.fixture(params=["auto", "wrapped"])
def alike(request):
    """Runs `action` with each tokenizer of a model, and gives the result that they agree on."""

    def run(name, action):
        ours, theirs = both(model_folder(name) if "/" in name else name)
        if request.param == "wrapped":
            ours = TransformersTokenizer(Tokenizer.from_pretrained(theirs.name_or_path))
        with only_isotok(ours):
            found = action(ours)
        assert found == action(theirs)
        return found

    return run


def bert(head, **options):
    need("torch").manual_seed(0)
    sizes = {"hidden_size": 12, "num_hidden_layers": 1, "intermediate_size": 4}
    return getattr(transformers, f"BertFor{head}")(
        transformers.BertConfig(**sizes, **options)
    ).eval()


def gpt(tok):
    need("torch").manual_seed(0)
    ends = {"bos_token_id": None, "eos_token_id": tok.eos_token_id}
    config = transformers.GPT2Config(vocab_size=len(tok), n_embd=8, n_layer=1, n_head=1, **ends)
    return transformers.GPT2LMHeadModel(config).eval()


def losses(trainer):
    trainer.train()
    return [entry["loss"] for entry in trainer.state.log_history if "loss" in entry]


@pytest.fixture
def training(tmp_path, monkeypatch):
    need("accelerate")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY", True)
    return {
        **{"output_dir": str(tmp_path), "use_cpu": True, "report_to": [], "disable_tqdm": True},
        **{"max_steps": 2, "logging_steps": 1, "per_device_train_batch_size": 3},
    }


def test_trainer_pads_with_its_default_collator(alike, training):
    def train(tok):
        rows = [{**tok(text, truncation=True, max_length=32), "label": 1} for text in TEXTS]
        arguments = transformers.TrainingArguments(**training)
        model = bert("SequenceClassification")
        return losses(
            transformers.Trainer(model, arguments, train_dataset=rows, processing_class=tok)
        )

    assert len(alike(MODEL, train)) == 2


def test_supervised_fine_tuning(alike, training):
    trl, datasets = need("trl"), need("datasets")
    chats = [
        [{"role": "user", "content": t}, {"role": "assistant", "content": "Yes."}] for t in TEXTS
    ]

    def train(tok):
        tok.pad_token = tok.eos_token
        config = trl.SFTConfig(**training, bf16=False, max_length=48)
        rows = datasets.Dataset.from_dict({"messages": chats})
        trainer = trl.SFTTrainer(gpt(tok), config, train_dataset=rows, processing_class=tok)
        return list(trainer.train_dataset["input_ids"]), losses(trainer)

    assert len(alike("chat-bpe", train)[1]) == 2


@pytest.mark.parametrize(
    ("task", "head", "text", "options"),
    [
        ("text-classification", "SequenceClassification", TEXTS[0], {}),
        ("fill-mask", "MaskedLM", "The keeper lit the [MASK].", {}),
        ("ner", "TokenClassification", TEXTS[2] * 2, {"aggregation_strategy": "max", "stride": 9}),
        (
            "ner",
            "TokenClassification",
            "Wolfgang's (Berlin-Tegel), 北京!",
            {"aggregation_strategy": "first"},
        ),
    ],
    ids=["classes", "mask", "windows", "entities"],
)
def test_pipelines(alike, task, head, text, options):
    model = bert(head, num_labels=9)

    def run(tok):
        pipeline = transformers.pipeline(task, model, tokenizer=tok, device="cpu")
        return pipeline([text, "a " + text], batch_size=2, **options)

    assert alike(MODEL, run)[0]


@pytest.mark.parametrize("name", ["chat-bpe", "byte-fallback"])
def test_generate_with_stop_strings_and_a_streamer(alike, name):
    need("torch")

    def generate(tok):
        transformers.generation.stopping_criteria.STOP_STRING_EMBEDDING_CACHE.clear()
        prompt = tok("The keeper", return_tensors="pt")
        script = tok.encode(" lit 🦭 the lamp and slept", add_special_tokens=False)
        streamer = transformers.TextIteratorStreamer(tok, skip_prompt=True)
        gpt(tok).generate(
            **prompt,
            tokenizer=tok,
            stop_strings=["lamp"],
            streamer=streamer,
            max_new_tokens=len(script),
            prefix_allowed_tokens_fn=lambda _, ids: [script[len(ids) - prompt.input_ids.numel()]],
        )
        return list(streamer)

    assert "".join(alike(name, generate)).strip() == "lit 🦭 the lamp"


def test_xgrammar(alike):
    xgrammar = need("xgrammar")

    def masks(tok):
        info = xgrammar.TokenizerInfo.from_huggingface(tok)
        matcher = xgrammar.GrammarMatcher(
            xgrammar.GrammarCompiler(info).compile_json_schema(SCHEMA)
        )
        mask = xgrammar.allocate_token_bitmask(1, info.vocab_size)
        found = []
        for token_id in tok.encode('{"lit": true}', add_special_tokens=False):
            matcher.fill_next_token_bitmask(mask)
            found.append((mask.tolist(), matcher.accept_token(token_id)))
        return found

    assert all(accepted for _, accepted in alike("chat-bpe", masks))


def test_llguidance(alike):
    matcher_of, bridge = need("llguidance").LLMatcher, need("llguidance.hf")

    def masks(tok):
        matcher = matcher_of(
            bridge.from_tokenizer(tok), matcher_of.grammar_from_json_schema(SCHEMA)
        )
        ids = tok.encode('{"lit": true}', add_special_tokens=False)
        return [(matcher.compute_bitmask(), matcher.consume_token(token_id)) for token_id in ids]

    assert all(accepted for _, accepted in alike("chat-bpe", masks))


def test_outlines(alike):
    outlines = need("outlines")

    def generate(tok):
        model = outlines.from_transformers(gpt(tok), tok)
        return model("Lit?", outlines.types.Regex("(yes|no), [0-9]{3}"), max_new_tokens=12)

    with need("torch").compiler.set_stance("force_eager"):  # compiling takes half a minute
        assert alike("chat-bpe", generate)[-3:].isdigit()


def test_data_collator(alike):
    need("torch")

    def collate(tok):
        collator = transformers.DataCollatorWithPadding(tok, pad_to_multiple_of=8)
        return described(collator([{**tok(text), "label": 1} for text in TEXTS]))

    alike(MODEL, collate)


def test_datasets_map_in_two_processes_with_a_steady_hash(alike):
    datasets = need("datasets")
    hash_of = datasets.fingerprint.Hasher.hash
    options = {"truncation": True, "max_length": 16, "padding": "max_length"}

    def mapped(tok):
        before = hash_of(tok)
        tok(TEXTS, **options).word_to_chars(0, 1)
        tok.batch_decode(tok.pad([tok(text * 2) for text in TEXTS]).input_ids)
        assert hash_of(tok) == before
        rows = datasets.Dataset.from_dict({"text": TEXTS})
        rows = rows.map(lambda batch: tok(batch["text"], **options), batched=True, num_proc=2)
        tok.padding_side = "left"
        assert hash_of(tok) != before
        return rows.to_dict()

    assert len(alike(MODEL, mapped)["input_ids"]) == len(TEXTS)


def test_the_hash_of_datasets_is_the_same_for_each_load():
    hash_of, folder = need("datasets").fingerprint.Hasher.hash, FIXTURES / "wordpiece"
    tok = Tokenizer.from_pretrained(folder)
    before = hash_of(tok)
    assert hash_of(both(folder)[0]) == hash_of(both(folder)[0])
    assert hash_of(TransformersTokenizer(tok)) == hash_of(TransformersTokenizer(tok))
    tok(TEXTS, literal=True, padding=True).word_ids()
    assert hash_of(tok) == before != hash_of(tok.replace(padding_side="left"))


def test_sentence_transformer():
    kind = need("sentence_transformers").SentenceTransformer
    plain = kind(MODEL, device="cpu")
    expected, limit = plain.encode(TEXTS, prompt="query: "), plain.max_seq_length
    with patched():
        model = kind(MODEL, device="cpu")
    plain[0].processor = TransformersTokenizer.from_pretrained(model_folder(MODEL))
    plain.max_seq_length = limit
    for one in (model, plain):
        with only_isotok(one.tokenizer):
            assert np.array_equal(one.encode(TEXTS, prompt="query: "), expected)


def test_cross_encoder():
    kind, name = need("sentence_transformers").CrossEncoder, "cross-encoder/ms-marco-MiniLM-L6-v2"
    pairs = [("Who lit it?", text * 2) for text in TEXTS]
    with patched():
        model = kind(name, device="cpu")
    with only_isotok(model.tokenizer):
        found = model.predict(pairs)
    assert np.array_equal(found, kind(name, device="cpu").predict(pairs))


def test_langchain_splitters(alike):
    splitters = need("langchain_text_splitters")

    def split(tok):
        make = splitters.RecursiveCharacterTextSplitter.from_huggingface_tokenizer
        return make(tok, chunk_size=40, chunk_overlap=5).split_text(TEXTS[2])

    assert len(alike(MODEL, split)) > 5


def test_the_langchain_splitter_that_loads_its_own_tokenizer():
    need("sentence_transformers")
    kind = need("langchain_text_splitters").SentenceTransformersTokenTextSplitter
    options = {"model_name": MODEL, "tokens_per_chunk": 40, "chunk_overlap": 5}
    with patched():
        splitter = kind(**options)
    with only_isotok(splitter.tokenizer):
        found = splitter.split_text(TEXTS[2])
    assert found == kind(**options).split_text(TEXTS[2]) and len(found) > 5
