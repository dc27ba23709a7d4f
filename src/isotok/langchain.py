"""`Tokenizer.chunk` as a text splitter of LangChain."""

from copy import deepcopy
from functools import partial
from typing import Any

from langchain_core.documents import Document
from langchain_text_splitters import TextSplitter

from isotok.chunking import Chunk, metadata
from isotok.tokenizer import Tokenizer

__all__ = ["IsotokTextSplitter"]


class IsotokTextSplitter(TextSplitter):
    """`chunk_size` counts tokens, with the special ones and the `prompt` that the embedder adds.

    Without a `structure`, a document's `source` decides, as a file's name does.
    """

    def __init__(
        self,
        tokenizer: Tokenizer,
        chunk_size: int,
        chunk_overlap: int = 0,
        *,
        prompt: str = "",
        structure: str | None = None,
        prefix_headings: bool = False,
        add_start_index: bool = False,
    ) -> None:
        super().__init__(chunk_size, chunk_overlap)
        self._structure, self._adds_start = structure, add_start_index
        self._cut = partial(
            tokenizer.chunk,
            max_tokens=chunk_size,
            overlap=chunk_overlap,
            prompt=prompt,
            prefix_headings=prefix_headings,
        )
        self._chunks("", {})  # fails for bad arguments

    def split_text(self, text: str) -> list[str]:
        return [chunk.prefix + chunk.text for chunk in self._chunks(text, {})]

    def create_documents(
        self, texts: list[str], metadatas: list[dict[Any, Any]] | None = None
    ) -> list[Document]:
        documents = []
        for text, given in zip(texts, metadatas or [{}] * len(texts), strict=True):
            for chunk in self._chunks(text, given):
                start = {"start_index": chunk.start} if self._adds_start else {}
                values = deepcopy(given) | metadata.of_chunk(chunk) | start
                documents.append(Document(chunk.prefix + chunk.text, metadata=values))
        return documents

    def _chunks(self, text: str, given: dict[Any, Any]) -> list[Chunk]:
        return self._cut(text, structure=self._structure or metadata.structure_for(text, given))
