"""A tokenizer that is already in use, sent to other processes."""

from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import pytest
from support.fixtures import described, ours, theirs

TEXTS = [f"Ferry {number} leaves the 灯台. " * number for number in range(12)]
OPTIONS = {"padding": True, "truncation": True, "max_length": 40}


def test_spawn_takes_the_tokenizer_there_and_the_result_back(engine):
    tok = ours("wordpiece", engine, padding_side="left")
    tok(TEXTS * 500)
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        result = pool.submit(tok, TEXTS, **OPTIONS).result(120)
    expected = theirs("wordpiece", padding_side="left")(TEXTS, **OPTIONS)
    assert (result, result.word_ids(3)) == (expected, expected.word_ids(3))


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize(("start", "workers"), [("fork", 2), ("spawn", 1)])
def test_the_workers_of_a_data_loader(start, workers):
    data = pytest.importorskip("torch.utils.data")
    tok = ours("wordpiece")
    tok.encode_flat(TEXTS * 500)
    loader = data.DataLoader(
        TEXTS,
        batch_size=4,
        collate_fn=partial(tok, **OPTIONS, return_tensors="pt"),
        num_workers=workers,
        multiprocessing_context=start,
        timeout=120,
    )
    expected = [
        theirs("wordpiece")(TEXTS[at : at + 4], **OPTIONS, return_tensors="pt") for at in (0, 4, 8)
    ]
    assert list(map(described, loader)) == list(map(described, expected))
