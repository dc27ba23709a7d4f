"""What JavaScript adds to the calls that all targets share."""

import json
from pathlib import Path

from support.fixtures import theirs
from support.javascript import run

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
