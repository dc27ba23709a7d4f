"""On every kind of embedding model, an export gives the arrays of Python or refuses the call."""

import itertools
import shutil

import pytest
from support.data import FIXTURES
from support.embedding_models import KINDS
from support.exports import Failure, export

from isotok import EmbeddingInputs

pytestmark = pytest.mark.filterwarnings("ignore:this model's prompt 'document' is empty")

ALL = {None, "query", "document", "passage", "none"}
# The prompt names that are refused. No other may be.
REFUSED = {
    "colbert": {"query", "document"},
    "stanford colbert": {"query", "document"},
    "expansion": {"query"},
    "query length": {"query"},
    "document length": {"document", "passage"},
    "router": {None, "document", "passage", "none"},
    "router with a default": {"query"},
    **dict.fromkeys(["chat", "chat without modules", "no template", "sparse static"], ALL),
    **dict.fromkeys(["padded", "multiple", "left", "only second"], ALL),
    **dict.fromkeys(["words", "wrapped words", "bag of words"], ALL),
}
TEXTS = ["", "The Light", "the light [SEP] " * 30, ("A lamp", "the ferry " * 30), ("a", "")]
COLUMNS = {"input_ids": "ids", "attention_mask": "attentionMask", "token_type_ids": "typeIds"}


@pytest.fixture(scope="module", params=KINDS)
def model(request, tmp_path_factory):
    folder = KINDS[request.param](tmp_path_factory.mktemp("model"))
    if not (folder / "tokenizer.json").exists():  # an export needs one for its plain calls
        shutil.copy(FIXTURES / "wordpiece" / "tokenizer.json", folder)
    return request.param, folder


def test_equal_arrays_or_a_refusal(runtime, model_of, model):
    kind, folder = model
    tok = runtime.open(model_of(folder))
    for limit, width, literal in [(None, None, False), (18, None, True), (None, 40, False)]:
        inputs = EmbeddingInputs.from_pretrained(folder, max_length=limit)
        for name, text in itertools.product((None, *inputs.prompts), TEXTS):
            first, pair = (text, None) if isinstance(text, str) else text
            options = {"promptName": name, "pair": pair, "maxLength": limit, "padLength": width}
            options = {key: value for key, value in options.items() if value is not None}
            options |= {"embedding": True, "literal": literal}
            if name in REFUSED.get(kind, ()):
                with pytest.raises(Failure, match="bad_argument: an export cannot make this"):
                    tok.encode(first, options)
                with pytest.raises(Failure, match="bad_argument: an export cannot make this"):
                    tok.count(first, {"promptName": name} if name else {"embedding": True})
            elif "static" in kind and pair is not None:
                with pytest.raises(Failure, match="takes single texts"):
                    tok.encode(first, options)
            elif not ("static" in kind and width):
                batch = inputs([text], name, sequence_length=width, literal=literal)
                found = tok.encodeDetailed(first, options)
                for key in batch.keys() - {"offsets"}:
                    assert found[COLUMNS[key]] == batch[key].ravel().tolist(), (key, options)
                assert found["truncated"] == batch.truncated


def test_the_command_says_what_is_refused(model, tmp_path, capsys):
    pytest.importorskip("isotok._kernel")
    kind, folder = model
    export(folder, tmp_path, "c")
    said, refused = capsys.readouterr().err, REFUSED.get(kind, set())
    assert ("the export refuses" in said) == bool(refused)
    assert ("all calls for embedding" in said) == (refused == ALL)
    assert refused == ALL or all(repr(name) in said for name in refused if name)
