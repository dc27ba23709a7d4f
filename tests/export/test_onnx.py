"""The examples of docs/javascript.md that run a model give the vectors of sentence-transformers."""

import json

import numpy as np
import pytest
from support.data import model_folder
from support.javascript import example, new_app, run

pytestmark = pytest.mark.slow

MODEL, AS_ONNX = "sentence-transformers/all-MiniLM-L6-v2", "Xenova/all-MiniLM-L6-v2"
TEXTS = [
    "Two lighthouses",
    "",
    " Café 🌊 灯台, [SEP] naïve\n",
    "The ferry leaves at noon. " * 45 + "Quantum chromodynamics is hard. " * 40,  # over both limits
]
# The weights are read from the app's folder, and nothing from the hub.
OFFLINE = """
import { env } from "@huggingface/transformers";
Object.assign(env, { allowRemoteModels: false, localModelPath: "models" });
"""


@pytest.fixture(scope="module")
def reference():
    library = pytest.importorskip("sentence_transformers", reason="it is in the integration extra")
    return library.SentenceTransformer(MODEL, device="cpu")


@pytest.fixture(scope="module")
def app(js_package, node_modules, model_of, tmp_path_factory):
    from huggingface_hub import hf_hub_download

    folder = new_app(tmp_path_factory.mktemp("vectors"), js_package, node_modules)
    (folder / "tok" / "model.isotok").write_bytes(model_of(MODEL).read_bytes())
    weights = hf_hub_download(AS_ONNX, "onnx/model.onnx")
    (folder / "model.onnx").symlink_to(weights)
    (folder / "models" / AS_ONNX / "onnx").mkdir(parents=True)
    (folder / "models" / AS_ONNX / "onnx" / "model.onnx").symlink_to(weights)
    (folder / "models" / AS_ONNX / "config.json").symlink_to(model_folder(AS_ONNX) / "config.json")
    return folder


def value_of(app, code, expression):
    """What the expression gives after the code has run."""
    plain = "(_, value) => typeof value === 'bigint' ? Number(value) : value"
    printing = f"console.log(JSON.stringify({expression}, {plain}));"
    (app / "main.js").write_text(f"{code}\nconst texts = {json.dumps(TEXTS)};\n{printing}")
    return json.loads(run(app, "node", "main.js")[0])


def test_onnx_runtime_gives_the_vectors_of_python(app, reference):
    expression = "await embed(texts).then(({ dims, data }) => [dims, [...data]])"
    shape, values = value_of(app, example("Batches for ONNX Runtime"), expression)
    expected = reference.encode(TEXTS, output_value="token_embeddings")
    assert shape == [len(TEXTS), 256, 384]
    for row, vectors in zip(np.reshape(values, shape), expected, strict=True):
        np.testing.assert_allclose(row[: len(vectors)], vectors, atol=1e-4)


def test_a_pipeline_gives_the_vectors_of_python(app, reference):
    expression = "(await extractor(texts, { pooling: 'mean', normalize: true })).tolist()"
    vectors = value_of(app, OFFLINE + example("transformers.js"), expression)
    np.testing.assert_allclose(vectors, reference.encode(TEXTS), atol=1e-5)


def test_the_pipelines_tokenizer_is_called_as_that_of_transformers(app):
    from transformers import AutoTokenizer

    calls = [
        (TEXTS, {"padding": True, "truncation": True}),
        (TEXTS, {"padding": True, "text_pair": TEXTS[::-1], "truncation": True, "max_length": 9}),
        (TEXTS, {"padding": True, "add_special_tokens": False, "return_token_type_ids": False}),
        (TEXTS[0], {"padding": "max_length"}),
        (TEXTS[0], {"padding": "max_length", "max_length": 7, "text_pair": ""}),
        (TEXTS[0], {"text_pair": TEXTS[2]}),
        (TEXTS[3], {"max_length": 5}),
    ]
    code = """
    import { Tensor } from "@huggingface/transformers";
    import { load, pipelineTokenizer } from "./tok/index.js";
    const tokenizer = pipelineTokenizer(await load(), Tensor);
    const lists = (inputs) => Object.entries(inputs).map(([name, each]) => [name, each.tolist()]);
    """
    found = value_of(app, code, f"{json.dumps(calls)}.map((call) => lists(tokenizer(...call)))")
    theirs = AutoTokenizer.from_pretrained(MODEL)
    for (text, options), inputs in zip(calls, found, strict=True):
        expected = theirs(text, return_tensors="np", **options)
        assert dict(inputs) == {name: array.tolist() for name, array in expected.items()}
