"""On every kind of embedding model, an export gives the arrays of Python or is refused."""

import itertools
import shutil
from functools import partial

import pytest
from support import embedding_models as models
from support.data import FIXTURES
from support.exports import Failure

from isotok import EmbeddingInputs
from isotok.cli import main

pytestmark = pytest.mark.filterwarnings("ignore:this model's prompt 'document' is empty")

TAIL = "[CLS] {{ messages[-1].content }} the end [MASK]"
LEFT = {"tokenizer_args": {"padding_side": "left", "truncation_side": "left"}}
ATTENDED = {"strategy": "fixed", "length": 16, "attend": True}
KINDS = models.KINDS | {
    "chat of parts": partial(models.write_chat_model, form="structured"),
    "chat on the left": partial(models.write_chat_model, **LEFT),
    "chat without pairs": partial(models.write_chat_model, template=TAIL),
    "chat in byte-level BPE": partial(
        models.write_chat_model,
        name="chat-bpe",
        template="{% for m in messages %}<|turn|>{{ m.content }}\n{% endfor %}<|end|>",
        tokenizer_args={"pad_token": "<|end|>"},
    ),
    "attended expansion": partial(models.write_model, query_expansion=ATTENDED),
    "expansion on the left": partial(models.write_model, query_expansion=ATTENDED, **LEFT),
    "third route": partial(models.write_router, routes=("query", "document", "code")),
    "saved widths": partial(models.write_saved_model, sequence_length=[18, 40]),
}
CHAT = "its chat template does more than put fixed text around the input"
REFUSED = {
    **{name: (KINDS.pop(name), "it embeds words") for name in list(KINDS) if "words" in name},
    "stripped": (partial(models.write_saved_model, strip=True), "strip=True"),
    "uneven expansion": (
        partial(models.write_model, query_expansion={"strategy": "min", "length": 16}, **LEFT),
        "on the left",
    ),
    **{
        body: (partial(models.write_chat_model, template=body.replace("TEXT", text)), CHAT)
        for text in ["messages[-1].content"]
        for body in [
            "[CLS] {{ TEXT | trim }}",
            "[CLS] {{ TEXT | lower }}",
            "[CLS] {{ TEXT | tojson }}",
            "[CLS] {{ TEXT[:30000] }}",
            "[CLS] {{ TEXT }} {{ TEXT }}",
            "[CLS] {{ TEXT or 'the light' }}",
            "[CLS] {{ TEXT.replace('ferry', 'lamp') }}",
            "{% if TEXT == 'the light' %}[MASK]{% endif %}{{ TEXT }}",
            "{% if TEXT.startswith('<a>') and TEXT.endswith('</a>') %}a{% endif %}{{ TEXT }}",
            "{{ strftime_now('%Y') }} {{ TEXT }}",
        ]
    },
}
TEXTS = ["", "The Light", " the <|end|> <|turn|>", "the light [SEP] " * 30]
PAIRS = [("A lamp", "the ferry " * 30), ("a", ""), ("the [SEP]", "light")]
BATCHES = [TEXTS, TEXTS[:3], PAIRS, PAIRS[1:], *([item] for item in TEXTS + PAIRS)]
LONG = "The ferry 🌊 passes the lighthouse, and 灯台 keepers wave. " * 12
NAMES = {"input_ids": "inputIds", "attention_mask": "attentionMask", "token_type_ids": "typeIds"}


def written(write, folder):
    write(folder)
    if not (folder / "tokenizer.json").exists():  # an export needs one for its plain calls
        shutil.copy(FIXTURES / "wordpiece" / "tokenizer.json", folder)
    return folder


@pytest.fixture(scope="module", params=KINDS)
def model(request, tmp_path_factory):
    return written(KINDS[request.param], tmp_path_factory.mktemp("model"))


def stated(**options):
    return {"embedding": True} | {key: it for key, it in options.items() if it is not None}


def assert_alike(found, batch):
    for name, array in batch.items():
        assert found[NAMES.get(name, "starts")] == array.ravel().tolist(), name
    assert found["shape"] == list(batch["input_ids"].shape)


@pytest.mark.parametrize(
    ("limit", "width", "literal"), [(None, None, False), (20, None, True), (None, 40, False)]
)
def test_rows_and_batches(runtime, model_of, model, limit, width, literal):
    tok = runtime.open(model_of(model))
    inputs = EmbeddingInputs.from_pretrained(model, max_length=limit)
    is_flat = "offsets" in inputs("", "query")
    width, compared = None if is_flat else width, 0
    for name, items in itertools.product((None, *inputs.prompts), BATCHES):
        options = stated(promptName=name, maxLength=limit, padLength=width, literal=literal)
        try:
            batch = inputs(items, name, sequence_length=width, literal=literal)
        except (ValueError, TypeError):
            with pytest.raises(Failure, match="bad_argument"):
                tok.encodeBatch(items, options)
            continue
        found = tok.encodeBatch(items, options | {"flat": is_flat})
        assert_alike(found, batch)
        assert found["truncated"] == batch.truncated
        compared += 1
        if len(items) == 1:
            first, *second = [items[0]] if isinstance(items[0], str) else items[0]
            row = tok.encodeDetailed(first, options | ({"pair": second[0]} if second else {}))
            assert (row["ids"], row["attentionMask"]) == (found["inputIds"], found["attentionMask"])
            assert (row["typeIds"], row["truncated"]) == (found["typeIds"], batch.truncated)
    assert compared >= len(TEXTS)


def sliced(text, start, end):
    return text.encode("utf-16-le")[2 * start : 2 * end].decode("utf-16-le")


@pytest.mark.parametrize("name", ["query", "passage"])
def test_windows(runtime, model_of, model, name):
    tok, inputs = (
        runtime.open(model_of(model)),
        EmbeddingInputs.from_pretrained(model, max_length=40),
    )
    name = name if name in inputs.prompts else "document"
    is_flat = "offsets" in inputs("", name)
    options = stated(promptName=name, maxLength=40, overlap=2, flat=is_flat)
    found = tok.encodeWindows(LONG, options)
    spans = list(zip(found["spans"][::2], found["spans"][1::2], strict=True))
    if inputs.prompts[name] or (model / "chat_template.jinja").exists():
        batch = inputs([sliced(LONG, *span) for span in spans], name)
        assert batch.truncated == 0
        assert_alike(found, batch)
    else:  # the first is the input that is cut, and test_calls.py has the others
        row = inputs([LONG], name)["input_ids"].ravel().tolist()
        assert found["inputIds"][: len(row)] == row
    spans.sort()
    assert len(spans) > 3
    assert sliced(LONG, spans[0][0], spans[-1][1]).strip() == LONG.strip()
    assert all(start < end for (_, end), (start, _) in itertools.pairwise(spans))


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("name", ["chat-bpe", "unigram", "embedding-bpe"])
def test_windows_keep_what_offsets_miss(runtime, model_of, tmp_path, name, side):
    settings = {"pad_token": "e", "truncation_side": side}
    models.write_model(tmp_path, name, max_seq_length=40, tokenizer_args=settings)
    tok, inputs = runtime.open(model_of(tmp_path)), EmbeddingInputs.from_pretrained(tmp_path)
    for text in [" the cafe\u0301", "\u1112\u1161\u11ab", " defi\0n"]:
        assert_alike(tok.encodeWindows(text, stated(promptName="query")), inputs([text], "query"))
        long = f"{text} " * 40
        spans = tok.encodeWindows(long, stated(promptName="query"))["spans"]
        kept = set().union(*map(range, spans[::2], spans[1::2]))
        assert len(spans) > 4
        assert {it for place, it in enumerate(long) if place not in kept} <= {" "}


def test_a_word_whose_offsets_are_far_off_is_refused(runtime, model_of, tmp_path):
    tok = runtime.open(model_of(models.write_model(tmp_path, "embedding-bpe", max_seq_length=40)))
    with pytest.raises(Failure, match="a row has only 40"):  # the model drops two bytes in three
        tok.encodeWindows("\u1112\u1161\u11ab" * 40, stated(promptName="query"))


def test_offsets_of_windows_pass_over_the_prompt(runtime, model_of, tmp_path):
    tok = runtime.open(model_of(models.write_chat_model(tmp_path, template=TAIL)))
    found = tok.encodeWindows("🌊 the the the", stated(maxLength=tok.count("the the", stated())))
    width = found["shape"][1]
    assert found["spans"] == [0, 6, 7, 14]
    assert found["offsets"][: 2 * width] == [0, 0, 0, 2, 3, 6, *[0, 0] * (width - 3)]
    assert found["offsets"][2 * width :] == [0, 0, 7, 10, 11, 14, *[0, 0] * (width - 3)]


def test_a_route_is_named_like_a_prompt(runtime, model_of, tmp_path):
    tok = runtime.open(model_of(written(KINDS["third route"], tmp_path)))
    batch = EmbeddingInputs.from_pretrained(tmp_path).for_task("code")(TEXTS)
    assert_alike(tok.encodeBatch(TEXTS, {"promptName": "code"}), batch)


@pytest.mark.parametrize("kind", REFUSED)
def test_what_no_request_states_is_refused_when_exporting(kind, tmp_path, capsys):
    pytest.importorskip("isotok._kernel")
    write, reason = REFUSED[kind]
    command = ["export", str(written(write, tmp_path / "model")), "--target", "c"]
    command += ["--out", str(tmp_path / "out")]
    assert main(command) == 2
    said = capsys.readouterr().err
    assert reason in said and "--no-embedding" in said
    assert not (tmp_path / "out").exists()
    assert main([*command, "--no-embedding"]) == 0
