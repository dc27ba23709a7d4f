"""port.c and port.mjs answer every line, however bad, and go on."""

import json
import subprocess

from support.data import FIXTURES
from support.ports import whole_answer

TEXT = '\ufeffé 🌊\0\u2028 "ferry" \\'
GOOD = [
    json.dumps({"text": TEXT}).encode(),
    json.dumps({"text": TEXT}, ensure_ascii=False).encode(),
    json.dumps({"a": [{"b": "}\ud800"}, -1.5e30, None, True], "text": TEXT, "text\0": {}}).encode(),
]
BAD = [
    *(
        rb'{"text": "%s"}' % text
        for text in (rb"\ud83c", rb"\udf0a", rb"\ud83ca", rb"\ud83c\u0041")
    ),
    *(rb'{"text": "%s"}' % text for text in (rb"\u12", rb"\u0x41", rb"\q", b"\t", b"\0", b"\xff")),
    *(rb'{"a": %s, "text": ""}' % value for value in (b"", b"nul", b"01", b"1.", b"[1,]", b"{1}")),
    *(b'{"text": %s}' % value for value in (b"1", b"null", b'["a"]', b'"a",', b'"a"} {')),
    *(b"{}", b"null", b"[]", b'"text"', b"junk", b"\0", b"\xef", b'{"text": "\\', b'{"text": "\\u'),
    b'{"a": ' + b"[" * 100_000,
    *(GOOD[2][:size] for size in range(1, len(GOOD[2]))),
]


def answers(runtime, model_of, data):
    command = [*runtime.port, model_of(FIXTURES / "chat-bpe")]
    return list(map(json.loads, subprocess.check_output(command, input=data).split(b"\n")[:-1]))


def test_a_line_is_answered_with_all_three_parts(runtime, model_of):
    found = answers(runtime, model_of, b"\n \r\n".join(GOOD))
    assert found == [whole_answer("chat-bpe", TEXT)] * len(GOOD)


def test_a_bad_line_gets_an_error_and_the_port_goes_on(runtime, model_of):
    found = answers(runtime, model_of, b"".join(line + b'\n{"text": ""}\n' for line in BAD))
    assert [list(answer) for answer in found[::2]] == [["error"]] * len(BAD)
    assert found[1::2] == [whole_answer("chat-bpe", "")] * len(BAD)
    assert all("lone surrogate" in answer["error"] for answer in found[:8:2])
