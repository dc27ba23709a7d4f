"""The programs that the shards are meant for read them."""

import pytest
from support.corpus import corpus, ids_of, json_lines, save, texts
from support.fixtures import theirs

DOCUMENTS = texts(50)


@pytest.fixture
def file(tmp_path):
    return save(tmp_path / "in.jsonl", json_lines(DOCUMENTS) + b"a bad row\n")


def test_datasets(file, tmp_path, monkeypatch):
    datasets = pytest.importorskip("datasets")
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    out, cache = tmp_path / "out", str(tmp_path / "cache")
    corpus(out, file, "--keep", "text", "--shard-size", "1K", "--skip-bad")
    for path, files in ("parquet", f"{out}/*.parquet"), (str(out), None):
        loaded = datasets.load_dataset(path, data_files=files, split="train", cache_dir=cache)
        assert loaded.to_dict() == {"input_ids": ids_of(DOCUMENTS), "text": DOCUMENTS}


@pytest.mark.filterwarnings("ignore")  # about the GPU libraries that are not installed
def test_megatron(file, tmp_path):
    megatron = pytest.importorskip("megatron.core.datasets.indexed_dataset")
    import numpy as np

    out = tmp_path / "out"
    corpus(out, file, "--format", "megatron", "--eos", "--skip-bad")
    expected = [[*ids, theirs("chat-bpe").eos_token_id] for ids in ids_of(DOCUMENTS)]
    read = megatron.IndexedDataset(str(out / "000000-000000"))
    assert [read[index].tolist() for index in range(len(read))] == expected

    builder = megatron.IndexedDatasetBuilder(str(tmp_path / "theirs.bin"), dtype=np.uint16)
    for ids in expected:
        builder.add_document(ids, [len(ids)])
    builder.finalize(str(tmp_path / "theirs.idx"))
    for suffix in "bin", "idx":
        ours = out / f"000000-000000.{suffix}"
        assert ours.read_bytes() == (tmp_path / f"theirs.{suffix}").read_bytes()
