"""The tokenizer tests in the source archive of `transformers` end alike with and without the patch.

They run on fixtures, or with ISOTOK_WHOLE_ZOO=1 on real models, which takes minutes.
"""

import os
import subprocess
import sys
import tarfile
import unittest
from importlib import import_module
from unittest import mock

import pytest
import transformers
from support.data import FIXTURES, model_folder
from support.drop_in import patched

from isotok.calls.plan import Plan

MODELS = {
    "chat-bpe": "FacebookAI/roberta-base",
    "wordpiece": "google-bert/bert-base-uncased",
    "unigram": "google-t5/t5-small",
}
MIXINS = {
    "test_tokenization_common": "TokenizerTesterMixin",
    "test_tokenizers_backend_mixin": "TokenizersBackendTesterMixin",
}


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    """The name under which the archive's tests can be imported."""
    pytest.importorskip("parameterized", reason="it is in the integration extra")
    folder = tmp_path_factory.mktemp("upstream")
    wanted = f"transformers=={transformers.__version__}"
    download = ["download", "--no-deps", "--no-binary=transformers", "--dest", folder, wanted]
    done = subprocess.run([sys.executable, "-m", "pip", *download], capture_output=True, text=True)
    if done.returncode:
        pytest.skip(f"cannot download the archive: {done.stderr[-200:]}")
    tests = folder / "upstream_tests"
    (tests / "fixtures").mkdir(parents=True)
    with tarfile.open(next(folder.glob("*.tar.gz"))) as archive:
        for member in archive:
            _, _, name = member.name.partition("/tests/")
            if member.isfile() and "/" not in name and name.endswith(".py"):
                (tests / name).write_bytes(archive.extractfile(member).read())
    # The archive lacks this file, which only has to hold some text.
    (tests / "fixtures" / "sample_text.txt").write_text("The keeper lit the lamp.\nShips passed.\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        patch.setattr("transformers.testing_utils.get_tests_dir", lambda *_: str(tests))
        yield tests.name


def outcomes(mixin, folder):
    kind = type(transformers.AutoTokenizer.from_pretrained(folder))
    members = {"tokenizer_class": kind, "from_pretrained_id": str(folder)}
    case = type("Case", (mixin, unittest.TestCase), members)
    names = unittest.defaultTestLoader.getTestCaseNames(case)
    result = unittest.TestResult()
    unittest.TestSuite(map(case, names)).run(result)
    assert result.testsRun == len(names)
    found = dict.fromkeys(names, "passed")
    for ending in ("skipped", "failures", "errors"):
        for test, _ in getattr(result, ending):
            found[getattr(test, "test_case", test)._testMethodName] = ending
    return found


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("module", MIXINS)
@pytest.mark.parametrize("name", MODELS)
def test_the_outcomes_are_the_same(package, name, module, monkeypatch):
    monkeypatch.setenv("ISOTOK_PATCH", "1")  # or so little text would be left to the library
    mixin = getattr(import_module(f"{package}.{module}"), MIXINS[module])
    folder = model_folder(MODELS[name]) if os.environ.get("ISOTOK_WHOLE_ZOO") else FIXTURES / name
    expected = outcomes(mixin, folder)
    with (
        patched(),
        mock.patch.object(Plan, "encoder", autospec=True, side_effect=Plan.encoder) as calls,
    ):
        found = outcomes(mixin, folder)
    print(name, {ending: list(found.values()).count(ending) for ending in {*found.values()}})
    assert found == expected
    assert calls.called and list(found.values()).count("passed") > len(found) / 2
