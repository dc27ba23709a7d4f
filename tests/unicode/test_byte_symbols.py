from tokenizers import normalizers, pre_tokenizers

from isotok.unicode.byte_symbols import SYMBOLS, from_symbols, to_symbols


def test_symbols_are_those_of_the_reference():
    text = "".join(
        map(chr, [*range(0x800), *range(0x800, 0xD800, 0x800), *range(0xE000, 0x110000, 0x1000)])
    )
    assert to_symbols(text.encode()) == normalizers.ByteLevel().normalize_str(text)
    assert sorted(SYMBOLS) == sorted(pre_tokenizers.ByteLevel.alphabet())


def test_symbols_turn_back_into_bytes():
    assert from_symbols(SYMBOLS) == bytes(range(256))
    assert from_symbols("") == b""
    assert from_symbols("a b") is None
    assert from_symbols("Ġ一") is None
