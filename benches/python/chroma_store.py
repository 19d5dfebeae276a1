"""Chroma, with its default HNSW index, no embedding function and no telemetry."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import chromadb
from chromadb.config import Settings
from peer import HITS, Batch, Condition, Peer, Reply, Setting, fields

DEFAULT_WIDTH = 100
INCLUDED = ["documents", "metadatas"]


class Worker(Peer[Any]):
    package = "chromadb"
    client: Any
    width = DEFAULT_WIDTH

    def start_client(self) -> None:
        self.client = chromadb.PersistentClient(self.folder, Settings(anonymized_telemetry=False))

    def create(self) -> None:
        self.start_client()
        self.collection = self.client.create_collection(
            "records", embedding_function=None, configuration={"hnsw": {"space": "cosine"}}
        )

    def connect(self) -> None:
        self.start_client()
        self.collection = self.client.get_collection("records", embedding_function=None)

    def close(self) -> None:
        self.client.close()

    def prepare_add(self, batch: Batch) -> Callable[[], object]:
        ids, metadata = [str(row) for row in batch.ids], [fields(row) for row in batch.ids]
        return lambda: self.collection.add(ids, batch.vectors, metadata, batch.texts)

    def search(
        self, queries: list[int], filter: Condition | None, setting: Setting | None
    ) -> Reply:
        width = setting["width"] if setting else DEFAULT_WIDTH
        if width != self.width:
            self.width = width
            self.collection.modify(configuration={"hnsw": {"ef_search": width}})
            # A loaded index keeps its width.
            self.close()
            self.open()
        return super().search(queries, filter, setting)

    def prepare_search(
        self, query: int, condition: Condition | None, setting: Setting | None
    ) -> Callable[[], Any]:
        where = {condition[0]: condition[1]} if condition else None
        vectors = self.queries.vectors[query : query + 1]
        return partial(
            self.collection.query, vectors, n_results=HITS, where=where, include=INCLUDED
        )

    def prepare_get(self, row: int) -> Callable[[], Any]:
        return partial(self.collection.get, [str(row)], include=INCLUDED)

    def read(self, answer: Any) -> Iterable[Sequence[Any]]:
        columns = [answer[name] for name in ("ids", *INCLUDED)]
        # A search answers with a list for each query.
        if "distances" in answer:
            columns = [column[0] for column in columns]
        hits = zip(*columns, strict=True)
        return [(int(row), text, values["a"], values["b"]) for row, text, values in hits]
