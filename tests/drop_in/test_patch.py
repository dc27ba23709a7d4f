"""`patch()`, and the plugins that call it."""

import copy
import pickle
import subprocess
import sys
import tomllib
from importlib.metadata import EntryPoint

import pytest
import transformers
from support.data import FIXTURES, ROOT
from support.drop_in import BACKEND_RELEASE, only_isotok, patched

import isotok

FOLDER = FIXTURES / "wordpiece"
LOADERS = {
    "auto": lambda: transformers.AutoTokenizer.from_pretrained(FOLDER),
    "class": lambda: transformers.BertTokenizerFast.from_pretrained(FOLDER),
    "file": lambda: transformers.PreTrainedTokenizerFast(
        tokenizer_file=str(FOLDER / "tokenizer.json")
    ),
}


def run(program, *arguments, **options):
    """In a new process, where no hook is installed yet."""
    command = [sys.executable, "-c", program, *map(str, arguments)]
    return subprocess.check_output(command, **options).decode().split()


@pytest.mark.parametrize("stand_in", [isotok, isotok.transformers, isotok.tokenizers])
@pytest.mark.parametrize("way", LOADERS)
def test_it_holds_for_what_is_loaded_until_unpatch(way, stand_in):
    before = LOADERS[way]()
    with patched(stand_in):
        stand_in.patch()
        during = LOADERS[way]()
    after = LOADERS[way]()
    assert [*map(isotok.engine_of, (before, after))] == ["transformers"] * 2
    assert type(during) is type(before)
    with only_isotok(during):
        assert during.encode("A lamp") == before.encode("A lamp")


UNPATCH = """
import copy, sys, isotok, tokenizers, transformers
from tokenizers import normalizers

def classes(kind):
    return [kind, *(each for child in type.__subclasses__(kind) for each in classes(child))]

def attributes():
    found = (k for k in kinds if str(k.__module__).startswith(("tokenizers", "transformers")))
    return {kind: {**vars(kind), "__slotnames__": 0} for kind in found}, list(sys.meta_path)

load = lambda: transformers.AutoTokenizer.from_pretrained(sys.argv[1])
plain = load()
kinds = classes(object)
before = attributes()
isotok.patch()
toks, bare = [load(), load()], tokenizers.Tokenizer.from_file(sys.argv[1] + "/tokenizer.json")
toks.append(copy.deepcopy(toks[0]))
print(attributes() != before, toks[0].engine, isotok.engine_of(bare))
toks[0]("a"), bare.encode("a")
isotok.unpatch()
print(attributes() == before, toks[1].engine)
for backend in (plain.backend_tokenizer, toks[0].backend_tokenizer, bare):
    backend.normalizer = normalizers.Replace("a", "lamp")
print(toks[2]("[SEP]", literal=True).input_ids.count(plain.sep_token_id) == 1)
print(toks[0].encode("a") == bare.encode("a").ids == plain.encode("a") != toks[1].encode("a"))
print(copy.copy(toks[1]).engine, isotok.engine_of(bare))
"""


def test_unpatch_puts_back_every_attribute_and_earlier_tokenizers_go_on():
    expected = ["True", "native", "native", "True", "native", "True", "True", "native", "native"]
    assert run(UNPATCH, FOLDER) == expected


POST_PROCESS = """
import sys, isotok, tokenizers

backend = tokenizers.Tokenizer.from_file(sys.argv[1] + "/tokenizer.json")
expected = backend.post_process(backend.encode("lamp", add_special_tokens=False)).ids
isotok.patch()
backend = tokenizers.Tokenizer.from_file(sys.argv[1] + "/tokenizer.json")
isotok.engine_of(backend)
result = backend.encode("lamp", add_special_tokens=False)
isotok.unpatch()
print(backend.post_process(result).ids == expected)
"""


@pytest.mark.skipif(BACKEND_RELEASE < (0, 23), reason="unpatch() hands its backends back")
def test_an_earlier_result_is_post_processed_after_unpatch():
    assert run(POST_PROCESS, FOLDER) == ["True"]


def test_a_copy_of_an_earlier_tokenizer_is_adopted():
    plain = LOADERS["auto"]()
    with patched():
        copies = copy.deepcopy(plain), pickle.loads(pickle.dumps(plain))
        copy.copy(plain)
    for tok in copies:
        assert tok("[SEP]", literal=True).input_ids.count(plain.sep_token_id) == 1
    assert isotok.engine_of(plain) == "transformers"


def test_a_tokenizer_without_a_backend_refuses_literal():
    with patched():
        tok = transformers.ByT5Tokenizer()
    with pytest.raises(ValueError, match="needs isotok"):
        tok("<pad>", literal=True)


RESTORED = """
import pickle, sys, transformers

class Own(transformers.PreTrainedTokenizerFast):
    def __setstate__(self, state):
        self.__dict__ = state

if len(sys.argv) > 1:
    import isotok
    isotok.patch()
    tok = Own.from_pretrained(sys.argv[1])
    isotok.unpatch()
    print(tok(["[SEP]"], literal=True, add_special_tokens=False).tokens(0).count("[SEP]"))
    print(pickle.dumps(tok).hex())
else:
    tok = pickle.loads(bytes.fromhex(input()))
    print(tok.tokenize("[SEP]", literal=True).count("[SEP]"))
"""


@pytest.mark.slow
def test_literal_holds_for_a_batch_after_unpatch_and_for_a_class_that_unpickles_itself():
    separators, data = run(RESTORED, FOLDER)
    assert (separators, run(RESTORED, input=data.encode())) == ("0", ["0"])


def test_a_library_is_patched_when_the_program_imports_it():
    program = """
import sys, isotok
isotok.patch()
print(len(sys.modules.keys() & {"transformers", "tokenizers", "tiktoken"}))
from tokenizers import Tokenizer
print(isotok.engine_of(Tokenizer.from_file(sys.argv[1] + "/tokenizer.json")))
print("transformers" in sys.modules)
from transformers import AutoTokenizer
print(AutoTokenizer.from_pretrained(sys.argv[1]).engine)
"""
    assert run(program, FOLDER) == ["0", "native", "False", "native"]


def test_a_tokenizer_that_did_not_ask_is_left_as_it_was():
    cloudpickle = pytest.importorskip("cloudpickle")
    isotok.AutoTokenizer.from_pretrained(FOLDER)("a")
    plain = LOADERS["auto"]()
    plain.add_tokens(["ferryman"])
    assert vars(plain.backend_tokenizer) == {}
    data = cloudpickle.dumps((plain.encode, plain.backend_tokenizer.add_tokens))
    program = """
import pickle, sys
sys.modules["isotok"] = None
encode, add_tokens = pickle.load(sys.stdin.buffer)
print(*encode("a ferryman"), add_tokens(["x y"]))
"""
    assert run(program, input=data) == [*map(str, plain.encode("a ferryman")), "1"]


def test_engine_of_other_things():
    assert isotok.engine_of(isotok.Tokenizer.from_pretrained(FOLDER, engine="python")) == "python"
    with pytest.raises(TypeError, match="found str"):
        isotok.engine_of("gpt2")


@pytest.mark.parametrize("group", ["vllm.general_plugins", "sglang.srt.plugins"])
@pytest.mark.parametrize(("value", "engine"), [("1", "native"), ("0", "transformers")])
def test_the_plugins_patch_when_asked(group, value, engine, monkeypatch):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    monkeypatch.setenv("ISOTOK_PATCH", value)
    try:
        EntryPoint("isotok", project["entry-points"][group]["isotok"], group).load()()
        assert isotok.engine_of(LOADERS["auto"]()) == engine
    finally:
        isotok.transformers.unpatch()


def test_unasked_nothing_is_imported():
    program = (
        "import sys; from isotok import *; import isotok; isotok.transformers.patch_if_asked(); "
        "print(sorted(sys.modules.keys() & {'transformers', 'tokenizers'}))"
    )
    assert run(program) == ["[]"]


def test_without_transformers_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(ImportError, match="pip install transformers"):
        isotok.AutoTokenizer.from_pretrained(FOLDER)
