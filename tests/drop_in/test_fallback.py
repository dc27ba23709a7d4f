"""What isotok cannot run is left to `transformers`, with one warning that says why."""

import copy
import json
import pickle
import shutil

import pytest
import tokenizers
import transformers
from support.data import FIXTURES
from support.drop_in import both, exactly, only_isotok, patched
from tokenizers import Regex, decoders, models, normalizers, pre_tokenizers, processors

import isotok
from isotok.tokenizers import releases

TEXT = "The keeper lit the LAMP"


class SwapCase:
    def normalize(self, text):
        text.map(str.swapcase)


def used(tok):
    return exactly(tok(TEXT)), tok.decode(tok.encode(TEXT)), tok.tokenize(TEXT)


def only_warning(caught):
    (warning,) = caught
    assert not warning.filename.startswith(isotok.__path__[0])
    return str(warning.message)


def refuses_literal(tok, text=TEXT, **options):
    for call in (tok, tok.encode, tok.tokenize):
        with pytest.raises(ValueError, match="literal=True needs isotok"):
            call(text, literal=True, **options)
    chat = [{"role": "user", "content": TEXT}]
    with pytest.raises(ValueError, match="literal=True needs isotok"):
        tok.apply_chat_template(chat, chat_template="{{ messages[0].content }}", literal=True)


PARTS = {
    "written in Python": ("normalizer", lambda: normalizers.Normalizer.custom(SwapCase())),
    "kernel cannot run": (
        "pre_tokenizer",
        lambda: pre_tokenizers.Split(Regex(r"(e)\1"), "isolated"),
    ),
    "the decoder": ("decoder", decoders.CTC),
    "exactly once": ("post_processor", lambda: processors.TemplateProcessing("$A $A")),
    "share an id": ("model", lambda: models.WordLevel({"?": 0, "the": 1, "lit": 1}, "?")),
    "another id": ("model", lambda: models.WordLevel({"?": 0, "[PAD]": 1}, "?")),
    "at random": ("model", lambda: models.BPE({"e": 0, "ee": 1}, [("e", "e")], dropout=1.0)),
}


@pytest.mark.parametrize("reason", [*PARTS, "kernel cannot run"])  # again, from the note on disk
def test_a_part_that_cannot_run_and_the_way_back(reason, recwarn):
    (name, make), (ours, theirs) = PARTS[reason], both("wordpiece")
    earlier = getattr(ours.backend_tokenizer, name)
    before = used(theirs)
    for tok in (ours, theirs):
        setattr(tok.backend_tokenizer, name, make())
    assert (used(ours), ours.engine) == (used(theirs), "transformers")
    refuses_literal(ours)
    setattr(ours.backend_tokenizer, name, earlier)
    with only_isotok(ours):
        assert used(ours) == before
    assert reason in only_warning(recwarn)


def test_a_backend_with_a_method_of_its_own(recwarn):
    tok = both("wordpiece")[0]
    expected, encode_batch = tok.encode("lamp"), tok.backend_tokenizer.encode_batch
    tok.backend_tokenizer.encode_batch = lambda texts, **options: encode_batch(["lamp"], **options)
    assert (tok.encode(TEXT), tok.engine) == (expected, "transformers")
    assert "does not encode as" in only_warning(recwarn)


def test_added_tokens_that_normalize_alike(recwarn):
    tok = both("wordpiece")[0]
    tok.add_tokens(["Lamp", "lamp"])
    assert tok.encode("lamp", add_special_tokens=False)[0] in (len(tok) - 1, len(tok) - 2)
    assert copy.deepcopy(tok).engine == "transformers"
    assert "two added tokens alike" in only_warning(recwarn)


def test_a_spelling_that_the_backend_has_kept(recwarn):
    ours, theirs = both("wordpiece")
    for tok in (ours, theirs):
        tok.add_tokens(["LAMP"])
        tok.backend_tokenizer.normalizer.lowercase = False
    assert (used(ours), ours.engine) == (used(theirs), "transformers")
    for tok in (ours, theirs):
        tok.backend_tokenizer.normalizer = tok.backend_tokenizer.normalizer
        tok.backend_tokenizer.add_tokens([])  # which is what renews it before 0.23
    assert (used(ours), ours.engine) == (used(theirs), "native")
    assert "'LAMP' by earlier rules" in only_warning(recwarn)


def test_a_file_that_lists_a_token_as_special_and_as_plain(tmp_path, recwarn):
    shutil.copytree(FIXTURES / "wordlevel", tmp_path, dirs_exist_ok=True)
    document = json.loads((tmp_path / "tokenizer.json").read_bytes())
    token = document["added_tokens"][0] | {"content": "LAMP"}
    document["added_tokens"] += [token | {"special": True}, token | {"special": False}]
    (tmp_path / "tokenizer.json").write_text(json.dumps(document))
    ours, theirs = both(tmp_path)
    assert ours.decode(ours.encode(TEXT), True) == theirs.decode(theirs.encode(TEXT), True)


@pytest.mark.parametrize("is_patched", [False, True])
def test_a_class_that_is_written_in_python(is_patched, tmp_path, recwarn):
    transformers.ByT5Tokenizer().save_pretrained(tmp_path)
    if is_patched:
        with patched():
            tok = isotok.AutoTokenizer.from_pretrained(tmp_path)
    else:
        tok = isotok.AutoTokenizer.from_pretrained(tmp_path)
    assert (type(tok), tok.engine) == (transformers.ByT5Tokenizer, "transformers")
    assert tok.encode("a") == [ord("a") + 3, tok.eos_token_id]
    assert b"isotok." not in pickle.dumps(tok).replace(bytes(tmp_path), b"")
    refuses_literal(tok)
    assert "ByT5Tokenizer is written in Python" in only_warning(recwarn)


def test_a_wrapper_of_other_tokenizers(monkeypatch, recwarn):
    wrapper = transformers.RagTokenizer(*[both("wordpiece")[1]] * 2)
    monkeypatch.setattr(transformers.AutoTokenizer, "from_pretrained", lambda name: wrapper)
    tok = isotok.AutoTokenizer.from_pretrained("rag")
    assert (tok.engine, tok(TEXT)) == ("transformers", wrapper.question_encoder(TEXT))
    with pytest.raises(ValueError, match="literal=True needs isotok"):
        tok(TEXT, literal=True)
    assert "RagTokenizer" in only_warning(recwarn)


def test_the_next_major_release_of_tokenizers(monkeypatch, recwarn):
    data = pickle.dumps(both("wordpiece")[0])
    monkeypatch.setattr(tokenizers, "__version__", "1.2.3")
    ours, theirs = both("wordpiece")
    assert (used(ours), ours.engine) == (used(theirs), "transformers")
    refuses_literal(ours)
    assert "tokenizers is 1.2.3" in only_warning(recwarn)
    with pytest.warns(UserWarning, match="unpickled"):
        unpickled = pickle.loads(data)
    assert unpickled.engine == "transformers"
    refuses_literal(unpickled)
    before = dict(vars(tokenizers.Tokenizer))
    with pytest.warns(UserWarning, match="not patched") as caught, patched():
        tok = transformers.AutoTokenizer.from_pretrained(FIXTURES / "unigram")
        assert (isotok.engine_of(tok), vars(tokenizers.Tokenizer)) == ("transformers", before)
    assert len(caught) == 1


def test_no_kernel(monkeypatch, recwarn):
    monkeypatch.setattr(releases, "find_spec", lambda name: None)
    ours, theirs = both("wordpiece")
    assert (used(ours), ours.engine) == (used(theirs), "transformers")
    refuses_literal(ours)
    assert "without its C++ kernel" in only_warning(recwarn)
    with pytest.warns(UserWarning, match="kernel"):
        refuses_literal(
            isotok.transformers.TransformersTokenizer.from_pretrained(FIXTURES / "unigram")
        )
