"""Both targets of `isotok export` behind one interface, that of index.d.ts, with plain values."""

import ctypes
import json
import shlex
import shutil
import subprocess
from contextlib import AbstractContextManager
from ctypes import POINTER, byref, c_char_p, c_int, c_int32, c_int64, c_size_t, c_uint32, c_void_p
from functools import partial

import pytest

from isotok.cli import main
from support.data import ROOT

STATUSES = "ok no_file damaged other_layout bad_argument bad_text no_memory too_small not_found"
FLAGS = {
    ("addSpecialTokens", False): 1,
    ("literal", True): 2,
    ("embedding", True): 4,
    ("utf16", True): 8,
    ("truncation", "only_first"): 16,
    ("truncation", "only_second"): 32,
    ("truncationSide", "left"): 64,
    ("truncationSide", "right"): 128,
    ("paddingSide", "left"): 256,
    ("paddingSide", "right"): 512,
    ("dtype", "int32"): 1 << 10,
    ("flat", True): 1 << 11,
    ("skipSpecialTokens", True): 1 << 16,
    ("cleanUp", True): 1 << 17,
    ("cleanUp", False): 1 << 18,
}
COLUMNS = {
    **dict.fromkeys(["ids", "attentionMask", "typeIds", "offsets"], c_uint32),
    **dict.fromkeys(["sequenceIds", "wordIds"], c_int32),
}


def needs(*tools):
    for tool in tools:
        if not shutil.which(tool):
            pytest.skip(f"needs {tool}")


def export(model, out, target, *flags):
    assert main(["export", str(model), "--target", target, "--out", str(out), *flags]) == 0
    return out


def verifies(arguments, *command):
    return main(["verify", *map(str, arguments), "--against", shlex.join(map(str, command))]) == 0


class Failure(Exception):
    """Its text is the status, a colon, and the message."""


class InNode(AbstractContextManager):
    def __init__(self, package):
        self.port = ["node", package / "port.mjs"]
        command = ["node", ROOT / "tests" / "export" / "remote.mjs", package / "index.js"]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def __exit__(self, *_):
        self._process.communicate()

    def open(self, file):
        return self.call(0, "load", {"model": str(file)})

    def call(self, holder, name, *arguments):
        self._process.stdin.write(json.dumps([holder, name, arguments]).encode() + b"\n")
        self._process.stdin.flush()
        answer = json.loads(self._process.stdout.readline())
        if "error" in answer:
            raise Failure(answer["error"])
        return _Remote(self, answer["object"]) if "object" in answer else answer.get("value")


class _Remote:
    def __init__(self, node, number):
        self._call = partial(node.call, number)

    def __getattr__(self, name):
        return partial(self._call, name)


class _Options(ctypes.Structure):
    _fields_ = (
        ("flags", c_uint32),
        ("maxLength", c_size_t),
        ("padLength", c_size_t),
        ("padId", POINTER(c_uint32)),
        ("promptName", c_char_p),
    )


class _Encoding(ctypes.Structure):
    _fields_ = (
        ("capacity", c_size_t),
        *((name, POINTER(kind)) for name, kind in COLUMNS.items()),
        ("size", c_size_t),
        ("truncated", c_int),
    )


class _Text(ctypes.Structure):
    _fields_ = (("data", c_char_p), ("size", c_size_t))


class _Batch(ctypes.Structure):
    _fields_ = (
        *((name, c_size_t) for name in ("rows", "width", "size", "truncated")),
        *((name, c_void_p) for name in ("inputIds", "attentionMask", "typeIds", "starts")),
        *((name, POINTER(c_uint32)) for name in ("offsets", "spans")),
    )


class _Buffer(ctypes.Structure):
    _fields_ = (("data", c_void_p), ("capacity", c_size_t), ("size", c_size_t))


class InC(AbstractContextManager):
    """Each result is first asked for with no room, and then with just enough."""

    def __init__(self, package):
        self.port = [package / "build" / "port"]
        self.library = ctypes.CDLL(next((package / "build").glob("libisotok.*")))
        for name in ("message", "name", "revision"):
            getattr(self.library, f"isotok_{name}").restype = c_char_p

    def __exit__(self, *_):
        pass

    def open(self, file):
        handle = c_void_p()
        self.call("open", bytes(file), c_size_t(0), byref(handle))
        return _CTokenizer(self, handle)

    def call(self, name, *arguments, allow="ok"):
        status = STATUSES.split()[getattr(self.library, f"isotok_{name}")(*arguments)]
        if status not in ("ok", *allow.split()):
            raise Failure(f"{status}: {self.library.isotok_message().decode()}")
        return status

    def bytes_from(self, *call, again=None):
        out = _Buffer()
        if self.call(*call, byref(out), allow="too_small not_found") == "not_found":
            return None
        memory = ctypes.create_string_buffer(b"?" * out.size + b"!", out.size + 1)
        out.data, out.capacity = ctypes.addressof(memory), len(memory)
        self.call(*(again or call), byref(out))
        assert memory.raw[-1] == 0
        return memory.raw[:-1]


def _flags(options):
    return sum(flag for (name, value), flag in FLAGS.items() if options.get(name) == value)


def _options(options):
    pad_id, name = options.get("padId"), options.get("promptName")
    lengths = options.get("maxLength", 0), options.get("padLength", 0)
    pointer = None if pad_id is None else ctypes.pointer(c_uint32(pad_id))
    return byref(
        _Options(_flags({"utf16": True, **options}), *lengths, pointer, name and name.encode())
    )


def _text(text):
    data = text.encode(errors="surrogatepass")
    return data, c_size_t(len(data))


def _texts(texts):
    return (_Text * len(texts))(*(_Text(*_text(text)) for text in texts))


def _ids(ids):
    return (c_uint32 * len(ids))(*ids), c_size_t(len(ids))


class _CTokenizer:
    def __init__(self, c, handle):
        self._c, self._handle = c, handle

    def _encode(self, columns, text, options):
        texts = [*_text(text), *(_text(options["pair"]) if "pair" in options else ())]
        name, out = "encode_pair" if "pair" in options else "encode", _Encoding()
        call = partial(self._c.call, name, self._handle, *texts, _options(options), byref(out))
        call(allow="too_small")
        out.capacity = out.size
        arrays = {name: (COLUMNS[name] * (out.size << (name == "offsets")))() for name in columns}
        for name, array in arrays.items():
            setattr(out, name, array)
        call()
        return {name: list(array) for name, array in arrays.items()} | {"truncated": out.truncated}

    def encode(self, text, options=()):
        return self._encode(["ids"], text, dict(options))["ids"]

    def encodeDetailed(self, text, options=()):
        return self._encode(COLUMNS, text, dict(options))

    def encodeBatch(self, items, options=()):
        has_pairs = bool(items) and not isinstance(items[0], str)
        sides = map(_texts, zip(*items, strict=True)) if has_pairs else (_texts(items), None)
        return self._batch("encode_batch", dict(options), *sides, c_size_t(len(items)))

    def encodeWindows(self, text, options=()):
        overlap = c_size_t(dict(options).get("overlap", 0))
        return self._batch("encode_windows", dict(options), *_text(text), overlap)

    def _batch(self, name, options, *arguments):
        pointer = POINTER(_Batch)()
        self._c.call(name, self._handle, *arguments, _options(options), byref(pointer))
        batch, kind = pointer[0], POINTER(c_int32 if options.get("dtype") == "int32" else c_int64)
        sizes = dict.fromkeys(["inputIds", "attentionMask", "typeIds"], batch.size)
        found = {
            name: ctypes.cast(getattr(batch, name), kind)[:size]
            for name, size in (sizes | {"starts": batch.rows}).items()
        }
        found["shape"] = [batch.size] if options.get("flat") else [batch.rows, batch.width]
        found["truncated"] = batch.truncated
        if batch.spans:
            found["offsets"] = batch.offsets[: 2 * batch.size]
            found["spans"] = batch.spans[: 2 * batch.rows]
        self._c.library.isotok_batch_free(pointer)
        return found

    def name(self):
        return self._c.library.isotok_name(self._handle).decode()

    def revision(self):
        return self._c.library.isotok_revision(self._handle).decode() or None

    def count(self, text, options=()):
        count = c_size_t()
        self._c.call("count", self._handle, *_text(text), _options(dict(options)), byref(count))
        return count.value

    def decode(self, ids, options=()):
        return self._c.bytes_from(
            "decode", self._handle, *_ids(ids), _flags(dict(options))
        ).decode()

    def decodeStream(self, options=()):
        return _CStream(self._c, self._handle, dict(options))

    def token(self, id):
        found = self._c.bytes_from("token", self._handle, c_uint32(id))
        return found if found is None else found.decode()

    def tokenBytes(self, id):
        found = self._c.bytes_from("token_bytes", self._handle, c_uint32(id))
        return found if found is None else list(found)

    def _number(self, *call):
        number = c_uint32()
        return (
            number.value if self._c.call(*call, byref(number), allow="not_found") == "ok" else None
        )

    def tokenId(self, token):
        return self._number("token_id", self._handle, *_text(token))

    def setting(self, name):
        return self._number("setting", self._handle, name.encode())

    def prompts(self):
        found, name, text = {}, c_char_p(), c_char_p()
        call = partial(self._c.call, "prompt", self._handle, allow="not_found")
        while call(c_size_t(len(found)), byref(name), byref(text)) == "ok":
            found[name.value.decode()] = text.value.decode()
        return found


class _CStream:
    def __init__(self, c, tok, options):
        self._c, self._handle, self._stops = c, c_void_p(), options.get("stop", [])
        stops = (
            (c_char_p * len(self._stops))(*map(str.encode, self._stops)),
            c_size_t(len(self._stops)),
        )
        prompt = _ids(options.get("prompt", []))
        c.call("stream_open", tok, _flags(options), *prompt, *stops, byref(self._handle))

    def _text(self, name, *arguments):
        fetch = "stream_step", self._handle, *_ids([])
        return self._c.bytes_from(name, self._handle, *arguments, again=fetch).decode()

    def step(self, ids):
        return self._text("stream_step", *_ids(ids))

    def flush(self):
        return self._text("stream_flush")

    def stopped(self):
        return [*self._stops, None][self._c.library.isotok_stream_stopped(self._handle)]
