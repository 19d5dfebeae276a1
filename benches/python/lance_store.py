"""LanceDB, with an IVF_RQ index, scalar indexes, and a full-text index for hybrid search."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Sequence
from datetime import timedelta
from typing import Any

import lancedb
import pyarrow
from lancedb import index
from peer import DIMENSIONS, HITS, Batch, Condition, Peer, Reply, Setting, fields

COLUMNS = ["id", "text", "a", "b"]


def arrow(batch: Batch) -> Any:
    columns = {name: [fields(row)[name] for row in batch.ids] for name in fields(0)}
    vectors = pyarrow.FixedSizeListArray.from_arrays(batch.vectors.ravel(), DIMENSIONS)
    return pyarrow.table({"id": batch.ids, "text": batch.texts, **columns, "vector": vectors})


def tuned(search: Any, setting: Setting | None) -> Any:
    if setting:
        search = search.nprobes(setting["width"])
        if oversampling := setting["oversampling"]:
            search = search.refine_factor(int(oversampling))
    return search.distance_type("cosine").limit(HITS)


class Worker(Peer[Any]):
    package = "lancedb"
    table: Any

    def create(self) -> None:
        schema = arrow(self.records.batch(0, 1, 0)).schema
        self.table = lancedb.connect(self.folder).create_table("records", schema=schema)

    def connect(self) -> None:
        self.table = lancedb.connect(self.folder).open_table("records")

    def close(self) -> None:
        del self.table

    def build_indexes(self) -> None:
        # It warns that deleting old versions at once is unsafe beside other writers.
        with warnings.catch_warnings(action="ignore"):
            self.table.optimize(cleanup_older_than=timedelta(0))
        self.table.create_index("vector", config=index.IvfRq(distance_type="cosine"))
        self.table.create_index("id", config=index.BTree())
        for field in fields(0):
            self.table.create_index(field, config=index.Bitmap())

    def settle(self) -> Reply:
        """The full-text index is built off the clock, since only hybrid search needs it."""
        reply = super().settle()
        self.table.create_index("text", config=index.FTS())
        return reply

    def prepare_add(self, batch: Batch) -> Callable[[], object]:
        rows = arrow(batch)
        return lambda: self.table.add(rows)

    def prepare_search(
        self, query: int, condition: Condition | None, setting: Setting | None
    ) -> Callable[[], Any]:
        search = tuned(self.table.search(self.queries.vectors[query]), setting)
        if condition:
            search = search.where(f"{condition[0]} = {condition[1]}", prefilter=True)
        return self.prepare(search.select([*COLUMNS, "_distance"]))

    def hybrid(self, queries: list[int], setting: Setting | None) -> Reply:
        def prepare(query: int) -> Callable[[], Any]:
            search = self.table.search(query_type="hybrid").vector(self.queries.vectors[query])
            # Quotes would ask for a phrase.
            search = search.text(self.queries.texts[query].replace('"', " "))
            return self.prepare(tuned(search, setting).select(COLUMNS))

        return self.answer(map(prepare, queries))

    def prepare_get(self, row: int) -> Callable[[], Any]:
        return self.prepare(self.table.search().where(f"id = {row}").select(COLUMNS).limit(1))

    def prepare(self, search: Any) -> Callable[[], Any]:
        return lambda: search.to_arrow()

    def read(self, answer: Any) -> Iterable[Sequence[Any]]:
        return [[hit[column] for column in COLUMNS] for hit in answer.to_pylist()]
