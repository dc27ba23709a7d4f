import pytest

from isotok import encode_paragraphs, train

START, END = 256, 257


def test_lines_are_wrapped_and_literal(engine):
    tok = train(["abab"], 257, preset="dlib", engine=engine)
    ids = encode_paragraphs(tok, "\nab c\n\n<text>\r\n \x0b\n")
    assert ids == [START, 284, *b" c", END, START, *b"<text>\r", END, START, *b" \x0b", END]
    assert tok.decode(ids) == "<text>ab c</text><text><text>\r</text><text> \x0b</text>"
    assert tok.decode(ids, skip_special_tokens=True) == "ab c<text>\r \x0b"
    assert encode_paragraphs(tok, "") == encode_paragraphs(tok, "\n\n") == []


def test_any_tokenizer_with_the_marks_will_do():
    tok = train([], 256, special_tokens=["</text>"])
    with pytest.raises(ValueError, match="need the special token <text>"):
        encode_paragraphs(tok, "a")
    assert encode_paragraphs(tok.with_tokens(["<text>"], special=True), "a") == [257, 97, 256]
