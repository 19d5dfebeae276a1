"""Qdrant Edge, tuned for speed: int8 vectors and payloads in memory, one segment, indexed fields."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import qdrant_edge as qdrant
from peer import DIMENSIONS, HITS, Batch, Condition, Peer, Setting, fields


class Worker(Peer[Any]):
    package = "qdrant-edge-py"

    def create(self) -> None:
        config = qdrant.EdgeConfig(
            vectors=qdrant.EdgeVectorParams(size=DIMENSIONS, distance=qdrant.Distance.Cosine),
            on_disk_payload=False,
            quantization_config=qdrant.ScalarQuantizationConfig(
                qdrant.ScalarType.Int8, always_ram=True
            ),
            optimizers=qdrant.EdgeOptimizersConfig(default_segment_number=1),
            max_search_threads=1,
            # A write is durable only after a flush, with the log or without it.
            wal_enabled=False,
        )
        self.shard = qdrant.EdgeShard.create(self.folder, config)
        for field in fields(0):
            integer = qdrant.PayloadSchemaType.Integer
            self.shard.update(qdrant.UpdateOperation.create_field_index(field, integer))

    def connect(self) -> None:
        self.shard = qdrant.EdgeShard.load(self.folder)

    def close(self) -> None:
        self.shard.close()

    def flush(self) -> None:
        self.shard.flush()

    def build_indexes(self) -> None:
        self.shard.optimize()
        self.shard.flush()

    def prepare_add(self, batch: Batch) -> Callable[[], object]:
        rows = zip(batch.ids, batch.texts, batch.vectors.tolist(), strict=True)
        points = [
            qdrant.Point(row, vector, {"text": text, **fields(row)}) for row, text, vector in rows
        ]
        update = qdrant.UpdateOperation.upsert_points(points)
        return lambda: self.shard.update(update)

    def prepare_search(
        self, query: int, condition: Condition | None, setting: Setting | None
    ) -> Callable[[], Any]:
        where = params = None
        if condition:
            match = qdrant.FieldCondition(condition[0], match=qdrant.MatchValue(condition[1]))
            where = qdrant.Filter(must=[match])
        if setting:
            oversampling = setting["oversampling"]
            quantization = qdrant.QuantizationSearchParams(
                rescore=oversampling is not None, oversampling=oversampling
            )
            params = qdrant.SearchParams(hnsw_ef=setting["width"], quantization=quantization)
        near = qdrant.Query.Nearest(self.queries.vectors[query].tolist())
        request = qdrant.SearchRequest(near, HITS, filter=where, params=params, with_payload=True)
        return partial(self.shard.search, request)

    def prepare_get(self, row: int) -> Callable[[], Any]:
        return partial(self.shard.retrieve, [row], True, False)

    def read(self, answer: Any) -> Iterable[Sequence[Any]]:
        return [(hit.id, *(hit.payload[name] for name in ("text", "a", "b"))) for hit in answer]
