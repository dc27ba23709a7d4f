"""What JavaScript adds to the calls that all targets share."""

import json
import re
from pathlib import Path

import pytest
from support.fixtures import theirs
from support.javascript import example, run

pytestmark = pytest.mark.slow

HERE = Path(__file__).parent


def test_batches_are_typed_copies_and_bad_items_are_named(js_package):
    def case(text):
        row = theirs("wordpiece")(text, return_offsets_mapping=True)
        places = [place for span in row.offset_mapping for place in span]
        return text, row.input_ids, [len(text[:place].encode("utf-16-le")) // 2 for place in places]

    cases = [
        case(text) for text in ("The ferry", "", "a 🌊 灯台\0 café leaves the harbour at noon")
    ]
    run(HERE, "node", "batches.mjs", js_package, json.dumps(cases))


def test_the_example_of_windows_prints_those_of_transformers(js_package, tmp_path):
    code = example("Windows of a long text")
    text = re.search('text = "(.*)"', code)[1]
    cutting = {"truncation": True, "max_length": 8, "stride": 2, "return_overflowing_tokens": True}
    rows = theirs("wordpiece")(text, return_offsets_mapping=True, **cutting).offset_mapping
    (tmp_path / "tok").symlink_to(js_package)
    printed, _ = run(tmp_path, "node", "--input-type=module", "-e", code)
    assert printed.splitlines() == [text[row[1][0] : row[-2][1]] for row in rows]
