"""The adapters for LangChain and LlamaIndex."""

import pickle

import pytest
from support.fixtures import ours, theirs

PAGE = "# Lamps\n\n## Oil\n\n" + "The keeper lit the lamp.\n" * 30


def test_langchain_documents_fit_and_know_their_place():
    pytest.importorskip("langchain_text_splitters")
    from langchain_core.documents import Document

    from isotok.langchain import IsotokTextSplitter

    splitter = IsotokTextSplitter(ours("chat-bpe"), 90, prompt="a: ", add_start_index=True)
    *_, last = parts = splitter.split_documents([Document(PAGE, metadata={"source": "a.md"})])
    assert all(len(theirs("chat-bpe").encode(f"a: {part.page_content}")) <= 90 for part in parts)
    start = len(PAGE) - len(last.page_content) - 1
    place = {"first_line": PAGE.count("\n", 0, start) + 1, "last_line": 34, "start_index": start}
    assert last.metadata == {"source": "a.md", "headings": "Lamps > Oil", "anchor": ""} | place
    loaded = Document("a <b> c", metadata={"source": "a.ipynb"})  # a loader has taken the JSON off
    assert splitter.split_documents([loaded])[0].page_content == "a <b> c"
    assert splitter.split_text(" a ") == ["a"]


@pytest.mark.parametrize("name", ["chat-bpe", "wordpiece"])
def test_llama_index_nodes_fit_with_their_metadata(name):
    pytest.importorskip("llama_index.core")
    from llama_index.core import Document
    from llama_index.core.ingestion import IngestionPipeline

    from isotok.llama_index import IsotokNodeParser

    document = Document(text=PAGE, metadata={"file_name": "a.md", "by": "the keeper " * 5})
    parser = pickle.loads(pickle.dumps(IsotokNodeParser(ours(name), 100, prompt="a: ")))
    nodes = IngestionPipeline(transformations=[parser]).run(documents=[document])
    embedded = [node.get_content("embed") for node in nodes]
    assert all("by: the keeper" in text for text in embedded)
    assert 75 < max(len(theirs(name).encode(f"a: {text}")) for text in embedded) <= 100
    assert "".join(node.text for node in nodes).count("lamp.") == 30
    assert (nodes[-1].metadata["headings"], nodes[-1].metadata["last_line"]) == ("Lamps > Oil", 34)
    assert (nodes[-1].start_char_idx, nodes[-1].end_char_idx) == (
        PAGE.rindex(nodes[-1].text),
        len(PAGE) - 1,
    )
    with pytest.raises(ValueError, match=r"the metadata of .* leaves no room for text"):
        IsotokNodeParser(ours(name), 12).get_nodes_from_documents([document])
