"""`Tokenizer.chunk` as a node parser of LlamaIndex."""

from collections.abc import Sequence
from typing import Any

from llama_index.core.bridge.pydantic import Field
from llama_index.core.node_parser import NodeParser
from llama_index.core.node_parser.node_utils import build_nodes_from_splits
from llama_index.core.schema import BaseNode, MetadataMode, TextNode

from isotok.chunking import metadata
from isotok.chunking.names import CONVERTED
from isotok.tokenizer import Tokenizer, runtime_of

__all__ = ["IsotokNodeParser"]


class IsotokNodeParser(NodeParser):  # type: ignore[misc, unused-ignore]
    """`chunk_size` counts the tokens of all that is embedded: `prompt`, metadata and text.

    Without a `structure`, a document's `file_name` decides.
    """

    tokenizer: Tokenizer = Field(exclude=True)
    tokenizer_digest: str = ""  # so that a pipeline's cache tells two tokenizers apart
    chunk_size: int
    chunk_overlap: int = 0
    prompt: str = ""
    structure: str | None = None
    prefix_headings: bool = False

    def __init__(
        self, tokenizer: Tokenizer, chunk_size: int, chunk_overlap: int = 0, **options: Any
    ) -> None:
        options |= {
            "tokenizer": tokenizer,
            "chunk_size": chunk_size,
            "chunk_overlap": chunk_overlap,
        }
        super().__init__(**options)
        self.tokenizer_digest = runtime_of(tokenizer).source.digest()

    @classmethod
    def class_name(cls) -> str:
        return "IsotokNodeParser"

    def _parse_nodes(
        self, nodes: Sequence[BaseNode], show_progress: bool = False, **kwargs: Any
    ) -> list[BaseNode]:
        return [part for node in nodes for part in self._parts(node)]

    def _postprocess_parsed_nodes(self, nodes: list[Any], parent_doc_map: Any) -> list[BaseNode]:
        """LlamaIndex searches for each text, and so may take an equal one for it."""
        places = [(node.start_char_idx, node.end_char_idx) for node in nodes]
        done: list[BaseNode] = super()._postprocess_parsed_nodes(nodes, parent_doc_map)
        for node, place in zip(nodes, places, strict=True):
            node.start_char_idx, node.end_char_idx = place
        return done

    def _parts(self, document: BaseNode) -> list[TextNode]:
        """Text can join with its metadata, so the room is an estimate until all are seen to fit."""
        taken = self._size(self._nodes(document, [""], [{}])[0]) - self.tokenizer.count("")
        text = document.get_content(MetadataMode.NONE)
        structure = self.structure or metadata.structure_for(text, document.metadata)
        while taken + self.tokenizer.count("") + self.chunk_overlap < self.chunk_size:
            chunks = self.tokenizer.chunk(
                text,
                self.chunk_size - taken,
                self.chunk_overlap,
                structure=structure,
                prefix_headings=self.prefix_headings,
            )
            texts = [chunk.prefix + chunk.text for chunk in chunks]
            nodes = self._nodes(document, texts, list(map(metadata.of_chunk, chunks)))
            if (excess := max(map(self._size, nodes), default=0) - self.chunk_size) <= 0:
                if structure not in CONVERTED:
                    for node, chunk in zip(nodes, chunks, strict=True):
                        node.start_char_idx, node.end_char_idx = chunk.start, chunk.end
                return nodes
            taken += excess
        raise ValueError(
            f"chunk_size is {self.chunk_size}, but the prompt and the metadata of "
            f"{document.node_id} take {taken} and the overlap {self.chunk_overlap}, which leaves "
            "no room for text; see the document's excluded_embed_metadata_keys"
        )

    def _nodes(
        self, document: BaseNode, texts: list[str], places: list[dict[str, Any]]
    ) -> list[TextNode]:
        nodes: list[TextNode] = build_nodes_from_splits(texts, document, id_func=self.id_func)
        for node, place in zip(nodes, places, strict=True):
            node.metadata = (document.metadata if self.include_metadata else {}) | place
            node.excluded_embed_metadata_keys = [*node.excluded_embed_metadata_keys, *metadata.KEYS]
            node.excluded_llm_metadata_keys = [*node.excluded_llm_metadata_keys, *metadata.KEYS]
        return nodes

    def _size(self, node: TextNode) -> int:
        embedded: str = node.get_content(MetadataMode.EMBED)
        return int(self.tokenizer.count(self.prompt + embedded))
