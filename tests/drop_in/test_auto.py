"""`isotok.AutoTokenizer` gives the object of `transformers`, with its results."""

import copy
import gc
import inspect
import multiprocessing
import pickle
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import tokenizers
import transformers
from support.data import FIXTURES, model_folder, sample
from support.drop_in import RELEASE, both, exactly, only_isotok, outcome, whole
from support.fixtures import NAMES
from support.systems import needs_fork

import isotok
from isotok.tokenizers.mirror import mirror_of

pytestmark = pytest.mark.filterwarnings("error:transformers runs")

TEXTS = ["The keeper lit the lamp, and slept until the ferry came.", "灯台 a 🦭", ""]


def alike(toks, action):
    with only_isotok(toks[0]):
        found = action(toks[0])
    assert exactly(found) == exactly(action(toks[1]))


@pytest.mark.parametrize("name", NAMES)
def test_it_is_the_very_class_and_saves_the_same_bytes(name, tmp_path):
    toks, saved = both(name, padding_side="left", model_max_length=99), []
    assert type(toks[0]) is type(toks[1])
    assert type(toks[0].backend_tokenizer) is tokenizers.Tokenizer
    assert [tok.engine for tok in toks] == ["native", "transformers"]
    assert inspect.signature(toks[0].encode).parameters["stride"].default == 0
    for index, tok in enumerate(toks):
        tok.add_special_tokens({"pad_token": "<pad>"})
        tok(TEXTS, padding=True, truncation=True, max_length=9)  # which the backend remembers
        paths = tok.save_pretrained(tmp_path / str(index))
        saved.append({Path(path).name: Path(path).read_bytes() for path in paths})
    assert saved[0] == saved[1]


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["llama2", "smollm2", "albert", "modernbert", "google-t5/t5-small"]
)
def test_real_models(name):
    toks, texts = both(model_folder(name)), sample(2, 600)
    options = {"max_length": 64, "stride": 8, "truncation": "only_second"}
    options |= {"return_overflowing_tokens": True, "return_offsets_mapping": True}
    alike(toks, lambda tok: tok(texts))
    alike(toks, lambda tok: tok([text[:9] for text in texts], texts, **options))
    alike(toks, lambda tok: tok.batch_decode(tok(texts)["input_ids"], skip_special_tokens=True))


@pytest.mark.parametrize("kind", ["np", "pt", transformers.TensorType.NUMPY])
@pytest.mark.parametrize("text", [TEXTS[0], "", TEXTS, ["", ""], TEXTS[:1]])
@pytest.mark.parametrize("padding", [False, True])
def test_tensors_have_the_same_types_and_shapes(kind, text, padding):
    if kind == "pt":
        pytest.importorskip("torch")
    options = {"return_offsets_mapping": True, "return_length": padding, "padding": padding}
    found, expected = (
        outcome(
            lambda t=tok: exactly(t(text, add_special_tokens=False, return_tensors=kind, **options))
        )
        for tok in both("wordpiece")
    )
    assert found == expected


@pytest.mark.parametrize("text", [TEXTS[0], TEXTS])
def test_tensors_are_made_on_the_default_device(text):
    torch = pytest.importorskip("torch")
    toks = [*both("wordpiece"), isotok.Tokenizer.from_pretrained(FIXTURES / "wordpiece")]
    options = {"return_tensors": "pt", "padding": True, "return_offsets_mapping": True}
    for device in ("cpu", "meta"):
        with torch.device(device):
            for tok in toks:
                padded = tok.pad([{"input_ids": [1]}], return_tensors="pt")
                tensors = [*tok(text, **options).values(), *padded.values()]
                tensors.append(tok.encode("a", return_tensors="pt"))
                assert {tensor.device.type for tensor in tensors} == {device}


ODD_CALLS = {
    "no text": lambda tok: tok(),
    "an empty batch": lambda tok: tok([]),
    "bytes": lambda tok: tok(["a", b"b"]),
    "a number": lambda tok: tok.encode(3),
    "a lone surrogate": lambda tok: tok("a\ud800"),
    "None in a pair": lambda tok: tok(["a", "b"], ["c", None]),
    "None in an item": lambda tok: tok(["a", ("b", None)]),
    "a text given twice": lambda tok: tok("a", text="b"),
    "pairs among texts": lambda tok: tok(["a", ("b", "c")]),
    "an array of texts": lambda tok: tok(np.array(["a", "b"])),
    "the strings of an array": lambda tok: tok(list(np.array(["a", "b"]))),
    "no room for the template": lambda tok: tok(TEXTS[0], max_length=1),
    "a wide stride": lambda tok: tok(TEXTS[0], max_length=6, stride=9),
    "a float": lambda tok: (tok("a", max_length=6), tok("a", max_length=6.0)),
    "a number for a flag": lambda tok: (tok("a"), tok("a", add_special_tokens=1)),
    "a wrong side": lambda tok: tok("a", padding=True, padding_side="up"),
    "a wrong tensor type": lambda tok: tok("a", return_tensors="tf"),
    "by position": lambda tok: tok.encode("a", "b", False, "max_length", True, 5),
    "by name": lambda tok: tok(
        text="a", tokenizer_kwargs={"padding": "max_length", "max_length": 5}
    ),
    "a target": lambda tok: tok("a lamp", text_target=TEXTS[0], max_length=9, max_target_length=4),
    "tokens of a pair": lambda tok: tok.tokenize("a", "lamp", add_special_tokens=True),
    "an ignored label": lambda tok: tok.decode([5, -100]),
    "floats as ids": lambda tok: tok.decode(np.array([5.0])),
    "one id": lambda tok: (tok.decode(40), tok.decode(np.int64(40)), tok.decode(np.array(40))),
    "a result as ids": lambda tok: tok.decode(tok("a lamp")),
    "an array of ids": lambda tok: (tok.decode(np.array([[40]])), tok.batch_decode(np.arange(50))),
    "no ids": lambda tok: (tok.decode([]), tok.batch_decode([]), tok.batch_decode([[]])),
    "None as a token": lambda tok: tok.convert_tokens_to_string(["a", None]),
}


@pytest.mark.parametrize("call", ODD_CALLS)
def test_odd_calls_end_as_in_transformers(call):
    found, expected = (
        outcome(lambda t=tok: exactly(ODD_CALLS[call](t))) for tok in both("wordpiece")
    )
    assert found == expected


def test_the_warnings_of_transformers_are_given():
    logger = transformers.tokenization_utils_base.logger
    for call in (lambda t: t(TEXTS), lambda t: t(TEXTS[0]), lambda t: t.encode(TEXTS[0])):
        tok = both("wordpiece", model_max_length=5)[0]
        with only_isotok(tok), mock.patch.object(logger, "warning") as warning:
            call(tok), call(tok)
        assert warning.call_count == 1 and "> 5)" in warning.call_args.args[0]
    for _ in range(2):
        with pytest.warns(UserWarning, match="`max_length` is ignored"):
            tok("a", padding=True, max_length=4)


def test_rows_are_encodings():
    def used(tok):
        result = tok(TEXTS, TEXTS[::-1], max_length=12, padding=True, truncation=True)
        first, second, third = result.encodings
        assert isinstance(first, tokenizers.Encoding)
        first.word_ids.clear()
        seen = [result.word_ids(), result.char_to_token(0, 5), result.word_to_chars(1, 0, 1)]
        seen += [whole(tokenizers.Encoding.merge([first, second])), repr(third)]
        seen.append(whole(tok.backend_tokenizer.post_process(tok("a lamp")[0])))
        seen.append(whole(tok.backend_tokenizer.post_processor.process(tok("a lamp")[0])))
        first.truncate(5, stride=1)
        second.pad(20, direction="left")
        rewrapped = transformers.BatchEncoding(result.data, third)
        return seen, exactly(result), whole(first), len(second), exactly(rewrapped)

    alike(both("wordpiece"), used)


def test_a_result_outlives_changes_and_is_pickled_without_isotok():
    results = []
    for tok in both("wordpiece"):
        words = [["a", "lamp"], ["ferry"]]
        results.append(tok(words, is_split_into_words=True))
        words[0].clear(), results[-1]["input_ids"].clear()
        tok.add_tokens(["lamp"])
        tok.backend_tokenizer.post_processor = None
    data = pickle.dumps(results[0])
    assert b"isotok" not in data
    assert [*map(whole, pickle.loads(data).encodings)] == [*map(whole, results[1].encodings)]
    assert exactly(results[0]) == exactly(results[1])


def test_chats():
    chat = [{"role": "user", "content": "a <|end|>"}, {"role": "assistant", "content": "lamp"}]
    template = (
        "{% for m in messages %}{% generation %}{{ m.content }}{% endgeneration %}.{% endfor %}"
    )
    toks = both("chat-bpe")
    alike(toks, lambda tok: tok.apply_chat_template(chat, add_generation_prompt=True))
    alike(
        toks,
        lambda tok: dict(
            tok.apply_chat_template(chat, sanitize_control_tokens=True, return_dict=True)
        ),
    )
    masked = {"chat_template": template, "return_assistant_tokens_mask": True, "return_dict": True}
    alike(toks, lambda tok: tok.apply_chat_template([chat, chat[:1]], **masked))


def test_the_immutable_tokenizer_points_here():
    tok = isotok.Tokenizer.from_pretrained(FIXTURES / "wordpiece")
    for change in (lambda: setattr(tok, "pad_token", "a"), lambda: tok.add_tokens(["a"])):
        with pytest.raises(AttributeError, match=r"isotok\.AutoTokenizer"):
            change()


def test_literal():
    tok = both("unigram")[0]
    expected = isotok.Tokenizer.from_pretrained(FIXTURES / "unigram").encode("a </s>", literal=True)
    assert tok.encode("a </s>", literal=True) == expected != tok.encode("a </s>")


def test_clip_keeps_the_method_that_it_gives_its_backend():
    toks = both(model_folder("clip"))
    alike(toks, lambda tok: tok("A photo of a lighthouse"))
    assert [tok.decode(tok.encode("A photo"), True) for tok in toks] == ["a photo"] * 2


def test_whisper_keeps_its_methods():
    def used(tok):
        tok.set_prefix_tokens(language="german", task="transcribe")
        ids = tok("<|0.00|> Guten Tag<|1.00|>").input_ids
        return ids, tok.decode(ids, decode_with_timestamps=True), tok.batch_decode([ids], True)

    alike(both(model_folder("openai/whisper-tiny")), used)


needs_5 = pytest.mark.skipif(RELEASE < (5,), reason="transformers 4 cannot make this of a fixture")


@needs_5
@pytest.mark.parametrize(
    ("kind", "name", "languages"),
    [
        ("MBartTokenizer", "unigram", ["de_DE", "ro_RO"]),
        ("NllbTokenizer", "byte-fallback", ["deu_Latn", "ron_Latn"]),
    ],
)
def test_languages(kind, name, languages, tmp_path):
    options = {"extra_special_tokens": languages}
    getattr(transformers, kind).from_pretrained(FIXTURES / name, **options).save_pretrained(
        tmp_path
    )
    toks = both(tmp_path)
    for source, target in (languages, languages[::-1]):
        for tok in toks:
            tok.src_lang, tok.tgt_lang = source, target
        with only_isotok(toks[0]):
            found = exactly(toks[0](TEXTS, text_target=TEXTS)), toks[0].encode("a")
        assert found == (exactly(toks[1](TEXTS, text_target=TEXTS)), toks[1].encode("a"))
        assert toks[0].convert_tokens_to_ids(source) in found[1]


@needs_5
def test_infilling(tmp_path):
    transformers.CodeLlamaTokenizer.from_pretrained(FIXTURES / "byte-fallback").save_pretrained(
        tmp_path
    )
    toks = both(tmp_path)
    for text in ("a <FILL_ME> lamp", "a lamp") * 2:
        with only_isotok(toks[0]):
            found = exactly(toks[0](text)), toks[0].tokenize(text)
        assert found == (exactly(toks[1](text)), toks[1].tokenize(text))
    for method in (toks[0], toks[0].encode, toks[0].tokenize):
        assert method("a lamp", literal=True) == method("a lamp")
        with pytest.raises(ValueError, match="<FILL_ME>"):
            method("a <FILL_ME> lamp", literal=True)


def test_a_shared_part_and_a_trained_model_are_followed():
    def changed(tok):
        step = tokenizers.normalizers.BertNormalizer()
        tok.backend_tokenizer.normalizer = tokenizers.normalizers.Sequence([step])
        seen = [tok.tokenize("The Lamp")]
        step.lowercase = False
        seen.append(tok.tokenize("The Lamp"))
        trainer = tokenizers.trainers.WordLevelTrainer(show_progress=False, special_tokens=["?"])
        tok.backend_tokenizer.model = model = tokenizers.models.WordLevel({"?": 0}, "?")
        seen.append(tok.encode("Lamp b"))
        other = tokenizers.Tokenizer(model)
        other.train_from_iterator(["Lamp"], trainer)
        return [*seen, tok.encode("Lamp b")], tok.engine

    (found, engine), (expected, _) = map(changed, both("wordpiece"))
    assert (found, engine) == (expected, "native") and len({*map(tuple, found)}) == 4


def test_a_template_that_is_changed_in_place():
    """The backend goes on leaving room for as many tokens as the earlier template had."""
    toks, make = both("wordpiece"), tokenizers.processors.TemplateProcessing
    for tok in toks:
        tok.backend_tokenizer.post_processor = make("x $A", special_tokens=[("x", 5)])
        tok.backend_tokenizer.post_processor.single = "x $A x x"
    alike(toks, lambda tok: tok(TEXTS))
    found, expected = (exactly(tok(TEXTS, max_length=6, truncation=True)) for tok in toks)
    assert found == expected
    for tok in toks:
        tok.backend_tokenizer.post_processor = make("x $A x x", special_tokens=[("x", 5)])
    alike(toks, lambda tok: tok(TEXTS, max_length=6, truncation=True))


def test_other_tokenizers_still_inherit_from_the_base_class():
    theirs = both("wordpiece")[1]
    with mock.patch.object(transformers.PreTrainedTokenizerBase, "decode", return_value="lamp"):
        assert theirs.decode([40]) == "lamp"


def test_a_tokenizer_that_is_trained_from_it_runs_on_isotok():
    ours, theirs = (
        tok.train_new_from_iterator(TEXTS, 300, show_progress=False) for tok in both("chat-bpe")
    )
    assert theirs.engine == "transformers"
    alike((ours, theirs), lambda tok: tok(TEXTS))


def test_literal_is_not_touched_by_a_change_to_another_tokenizer():
    first, second = both("wordlevel")[0], both("wordlevel")[0]
    for tok in (first, second):
        tok.backend_tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
        tok.backend_tokenizer.model = tokenizers.models.WordLevel(
            tok.get_vocab() | {"<turn>": len(tok)}, tok.unk_token
        )
        tok.add_tokens(["<turn>"], special_tokens=True)
        assert tok.engine == "native"
    first.backend_tokenizer.model.unk_token = first.convert_ids_to_tokens(20)
    found = second.encode("<turn>", add_special_tokens=False, literal=True)
    assert found == [second.unk_token_id]


def test_a_shallow_copy_has_its_own_settings_and_the_same_backend():
    def used(tok):
        other = copy.copy(tok)
        other.padding_side = "left"
        other.add_tokens(["keeper"])
        return [one(TEXTS, padding=True).data for one in (tok, other, tok)]

    found, expected = map(used, both("wordpiece"))
    assert found == expected and found[0] != found[1]


def test_a_pickle_runs_on_isotok_in_a_new_process():
    ours, theirs = both("unigram")
    program = (
        "import pickle, sys; t = pickle.load(sys.stdin.buffer); print(t.engine, t.encode('a'))"
    )
    printed = subprocess.check_output([sys.executable, "-c", program], input=pickle.dumps(ours))
    assert printed.decode().strip() == f"native {theirs.encode('a')}"


def test_threads_share_a_tokenizer_whatever_their_arguments():
    ours, theirs = both("wordpiece")
    lengths = list(range(4, 16)) * 50

    def ids(tok, length):
        return tok(TEXTS, max_length=length, truncation=True, padding="max_length")["input_ids"]

    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(ids, [ours] * len(lengths), lengths))
    assert found == [ids(theirs, length) for length in lengths]


@needs_fork
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_goes_on_and_follows_its_own_changes():
    ours, theirs = both("wordpiece")
    before, context = ours.encode("lamp"), multiprocessing.get_context("fork")
    answers = context.SimpleQueue()
    child = context.Process(
        target=lambda: answers.put((ours.add_tokens("lamp"), ours.encode("lamp"), ours.engine))
    )
    child.start()
    assert answers.get() == (theirs.add_tokens("lamp"), theirs.encode("lamp"), "native")
    child.join()
    assert ours.encode("lamp") == before


def test_a_dropped_copy_is_freed_without_the_collector():
    tok = copy.deepcopy(both("wordpiece")[0])
    tok("a")[0].word_to_chars(0), tok(["a"], padding=True), tok.decode([40]), tok(["a", ("b", "c")])
    backend = tok.backend_tokenizer
    backend.encode("a " * 9).tokens, backend.encode_batch(["a"])[0].overflowing
    references = [weakref.ref(tok), weakref.ref(mirror_of(backend).started(backend))]
    gc.disable()
    try:
        del tok, backend
        assert [reference() for reference in references] == [None, None]
    finally:
        gc.enable()


def test_with_tables_on_disk_nothing_is_compiled():
    both("unigram")
    program = (
        "import isotok, sys; t = isotok.AutoTokenizer.from_pretrained(sys.argv[1]); t('a'); "
        "print(t.engine, 'isotok.spec' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", program, FIXTURES / "unigram"])
    assert printed.strip() == b"native False"


def test_scores_are_those_that_the_backend_holds():
    """Its JSON has exact digits, which `tokenizers` itself would read back one place off."""
    from isotok.spec.scores import read_score

    score = next(x for x in (-1 - n / 977 for n in range(977)) if read_score(repr(x)) < x)
    for rival in (score, np.nextafter(score, -9), np.nextafter(score, 0)):
        toks = both("wordlevel")
        vocabulary = [("?", 0.0), ("a", score), ("b", 0.0), ("ab", float(rival))]
        for tok in toks:
            tok.backend_tokenizer.model = tokenizers.models.Unigram(vocabulary, 0)
        alike(toks, lambda tok: tok.tokenize("ab"))
