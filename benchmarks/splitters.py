"""Each library's splitter for each kind of file, as a function from a text to those of its chunks.

Every splitter counts with the same tokenizer, and gets the budget less the special tokens where it
does not count them. One that has nothing for a format takes it as plain text.
"""

from unittest import mock

import judges

from isotok import Tokenizer

STRUCTURES = {"md": "markdown", "rst": "rst", "html": "html", "ipynb": "notebook", "txt": "text"}
LANGCHAIN = {"md": "markdown", "py": "python", "cs": "csharp", "rb": "ruby", "rs": "rust"}
LANGCHAIN |= {name: name for name in ("rst", "html", "cpp", "go", "java", "js", "lua", "php")}


def room_of(reference, budget):
    return budget - reference.num_special_tokens_to_add(False)


def isotok(kind, file, reference, budget):
    tok, structure = Tokenizer.from_file(file, threads=1), STRUCTURES.get(kind, "code")
    return lambda text: [chunk.text for chunk in tok.chunk(text, budget, structure=structure)]


def langchain(kind, file, reference, budget):
    from langchain_text_splitters import Language, RecursiveCharacterTextSplitter

    options = {
        "chunk_size": room_of(reference, budget),
        "chunk_overlap": 0,
        "length_function": lambda text: len(reference.encode(text, add_special_tokens=False)),
    }
    if kind not in LANGCHAIN:
        return RecursiveCharacterTextSplitter(**options).split_text
    language = Language(LANGCHAIN[kind])
    return RecursiveCharacterTextSplitter.from_language(language, **options).split_text


def semantic(kind, file, reference, budget):
    from semantic_text_splitter import CodeSplitter, MarkdownSplitter, TextSplitter

    room = room_of(reference, budget)
    if kind in judges.GRAMMARS:
        return CodeSplitter.from_huggingface_tokenizer(judges.grammar(kind), reference, room).chunks
    splitter = MarkdownSplitter if kind == "md" else TextSplitter
    return splitter.from_huggingface_tokenizer(reference, room).chunks


def of_chonkie(kind, file, reference, budget):
    import chonkie
    import tokie

    counter, level = tokie.Tokenizer.from_json(file), chonkie.RecursiveLevel  # its default
    room = room_of(reference, budget)
    if kind == "py":
        with mock.patch("tree_sitter_language_pack.download_all"):  # one grammar is enough
            chunker = chonkie.CodeChunker(counter, room, language="python")
    elif kind == "md":
        levels = [  # those of its recipe for Markdown, which it would download
            level(["#" * depth for depth in range(6, 0, -1)], include_delim="next"),
            *map(level, (["\n\n", "\n\r"], ["\n", "\r"], [". ", "! ", "? "], None)),
        ]
        chunker = chonkie.RecursiveChunker(counter, room, chonkie.RecursiveRules(levels))
    elif kind in judges.GRAMMARS:
        return None  # it would download the grammar
    else:
        chunker = chonkie.RecursiveChunker(counter, room)
    return lambda text: [chunk.text for chunk in chunker.chunk(text)]


MAKERS = {
    "isotok": isotok,
    "LangChain": langchain,
    "semantic-text-splitter": semantic,
    "chonkie": of_chonkie,
}
