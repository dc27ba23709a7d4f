"""`isotok.transformers` inside the libraries that it is for, beside `AutoTokenizer`."""

import numpy as np
import pytest
import transformers
from support.data import FIXTURES, model_folder
from support.fixtures import described

from isotok import Tokenizer
from isotok.transformers import TransformersTokenizer

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
TEXTS = ["The keeper lit the lamp.", "灯台 [SEP] Größe", "Ships passed in the night. " * 60]


@pytest.fixture(scope="module")
def tok():
    return Tokenizer.from_pretrained(model_folder(MODEL))


@pytest.fixture
def both(tok):
    return TransformersTokenizer(tok), transformers.AutoTokenizer.from_pretrained(
        model_folder(MODEL)
    )


def test_sentence_transformer_encode(tok):
    model = pytest.importorskip("sentence_transformers").SentenceTransformer(MODEL, device="cpu")
    expected, limit = model.encode(TEXTS, prompt="query: "), model.max_seq_length
    model[0].processor = TransformersTokenizer(tok)
    model.max_seq_length = limit
    assert isinstance(model.tokenizer, TransformersTokenizer)
    assert np.array_equal(model.encode(TEXTS, prompt="query: "), expected)


@pytest.mark.parametrize(
    ("task", "head", "text"),
    [
        ("text-classification", "SequenceClassification", TEXTS[0]),
        ("token-classification", "TokenClassification", TEXTS[1]),
        ("fill-mask", "MaskedLM", "The keeper lit the [MASK]."),
    ],
)
def test_pipelines(both, task, head, text):
    pytest.importorskip("torch").manual_seed(0)
    config = transformers.BertConfig(hidden_size=12, num_hidden_layers=1, intermediate_size=4)
    model = getattr(transformers, f"BertFor{head}")(config).eval()
    pipelines = [transformers.pipeline(task, model, tokenizer=one, device="cpu") for one in both]
    found, expected = (pipeline([text, "a " + text], batch_size=2) for pipeline in pipelines)
    assert pipelines[0].tokenizer is both[0]
    assert found == expected and found[0]


@pytest.mark.parametrize("strategy", ["first", "max"])
def test_entities_are_joined_by_word(both, strategy):
    pytest.importorskip("torch").manual_seed(0)
    config = transformers.BertConfig(
        hidden_size=12, num_hidden_layers=1, intermediate_size=4, num_labels=9
    )
    model = transformers.BertForTokenClassification(config).eval()
    found, expected = (
        transformers.pipeline("ner", model, tokenizer=one, device="cpu")(
            "Wolfgang's (Berlin-Tegel), 北京!", aggregation_strategy=strategy
        )
        for one in both
    )
    assert found == expected


@pytest.mark.parametrize("name", ["chat-bpe", "byte-fallback"])
def test_stop_strings(name):
    torch = pytest.importorskip("torch")
    for kind in (transformers.AutoTokenizer, TransformersTokenizer):
        tok = kind.from_pretrained(FIXTURES / name)
        stops = transformers.StopStringCriteria(tok, ["lamp", "🦭"])
        transformers.generation.stopping_criteria.STOP_STRING_EMBEDDING_CACHE.clear()
        rows = [torch.tensor([tok.encode(text)]) for text in ("a lamp", "a 🦭", "a 🦀")]
        assert [stops(row, None).item() for row in rows] == [True, True, False]


def test_data_collator(both):
    pytest.importorskip("torch")
    found, expected = (
        transformers.DataCollatorWithPadding(one, pad_to_multiple_of=8)(
            [{**one(text), "label": 1} for text in TEXTS]
        )
        for one in both
    )
    assert described(found) == described(expected)


@pytest.mark.parametrize("wrapped", [False, True])
def test_datasets_map_in_two_processes_with_a_steady_hash(tok, both, wrapped):
    datasets = pytest.importorskip("datasets")
    used = both[0] if wrapped else tok
    before = datasets.fingerprint.Hasher.hash(used)
    options = {"truncation": True, "max_length": 16, "padding": "max_length"}
    used(TEXTS, literal=True, **options).word_ids()
    used.pad([used(text) for text in TEXTS])
    used.decode(used.convert_tokens_to_ids(["lamp"]))
    assert datasets.fingerprint.Hasher.hash(used) == before
    assert datasets.fingerprint.Hasher.hash(tok.replace(padding_side="left")) != before

    rows = datasets.Dataset.from_dict({"text": TEXTS})
    mapped = rows.map(lambda batch: used(batch["text"], **options), batched=True, num_proc=2)
    assert mapped.remove_columns("text").to_dict() == dict(both[1](TEXTS, **options))


def test_langchain_splitter(both):
    splitter = pytest.importorskip("langchain_text_splitters").RecursiveCharacterTextSplitter
    found, expected = (
        splitter.from_huggingface_tokenizer(one, chunk_size=40, chunk_overlap=5).split_text(
            TEXTS[2]
        )
        for one in both
    )
    assert found == expected and len(found) > 5
