"""Qdrant Edge's worker for the peers benchmark. src/peers/protocol.rs defines the requests.

Points and requests are built before the clock starts, and payloads become Python objects after it
stops, so that the binding adds as little as it can to Qdrant's times.
"""

from __future__ import annotations

import argparse
import json
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any, TypeVar

import numpy as np
import qdrant_edge as qdrant

DIMENSIONS = 384
HITS = 10
BATCH = 5000
Reply = dict[str, Any]
T = TypeVar("T")


def timed(call: Callable[[], T]) -> tuple[float, T]:
    start = perf_counter()
    output = call()
    return perf_counter() - start, output


class Corpus:
    def __init__(self, stem: Path, size: int | None = None) -> None:
        self.texts = stem.with_suffix(".txt").read_text(encoding="utf-8").splitlines()[:size]
        count = len(self.texts) * DIMENSIONS
        self.vectors = np.fromfile(stem.with_suffix(".f32"), "<f4", count).reshape(-1, DIMENSIONS)

    def upsert(self, rows: range, first_id: int = 0) -> qdrant.UpdateOperation:
        return qdrant.UpdateOperation.upsert_points(
            [
                qdrant.Point(first_id + row, self.vectors[row].tolist(), self.payload(row))
                for row in rows
            ]
        )

    def payload(self, row: int) -> dict[str, Any]:
        return {"text": self.texts[row], "a": row % 10, "b": row % 100}


class Worker:
    shard: qdrant.EdgeShard

    def __init__(self, data: Path, size: int, folder: Path) -> None:
        self.records = Corpus(data / "base", size)
        self.queries = Corpus(data / "query")
        self.size = size
        self.folder = str(folder)

    def request(
        self,
        number: int,
        condition: qdrant.Filter | None = None,
        params: qdrant.SearchParams | None = None,
    ) -> qdrant.SearchRequest:
        nearest = qdrant.Query.Nearest(self.queries.vectors[number].tolist())
        return qdrant.SearchRequest(
            nearest, HITS, filter=condition, params=params, with_payload=True
        )

    def checked_row(self, point: qdrant.ScoredPoint | qdrant.Record) -> int:
        row = point.id
        if not isinstance(row, int) or point.payload != self.records.payload(row):
            raise SystemExit(f"row {row} came back as {point.payload}")
        return row

    def load(self) -> Reply:
        """Tuned for speed: int8 vectors and payloads in memory, one segment, indexed fields."""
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
        updates = [
            qdrant.UpdateOperation.create_field_index(field, qdrant.PayloadSchemaType.Integer)
            for field in "ab"
        ]
        for first in range(0, self.size, BATCH):
            updates.append(self.records.upsert(range(first, min(first + BATCH, self.size))))

        start = perf_counter()
        self.shard = qdrant.EdgeShard.create(self.folder, config)
        for update in updates:
            self.shard.update(update)
        self.shard.flush()
        self.shard.search(self.request(0))
        searchable = perf_counter() - start
        self.shard.optimize()
        self.shard.flush()
        return {"seconds": [searchable, perf_counter() - start]}

    def open(self) -> Reply:
        start = perf_counter()
        self.shard = qdrant.EdgeShard.load(self.folder)
        self.shard.search(self.request(0))
        return {"seconds": [perf_counter() - start]}

    def search(self, filter: tuple[str, int] | None, setting: dict[str, Any] | None) -> Reply:
        condition = params = None
        if filter:
            field, value = filter
            match = qdrant.FieldCondition(field, match=qdrant.MatchValue(value))
            condition = qdrant.Filter(must=[match])
        if setting:
            oversampling = setting["oversampling"]
            quantization = qdrant.QuantizationSearchParams(
                rescore=oversampling is not None, oversampling=oversampling
            )
            params = qdrant.SearchParams(hnsw_ef=setting["width"], quantization=quantization)
        times, answers = [], []
        for number in range(len(self.queries.texts)):
            request = self.request(number, condition, params)
            seconds, points = timed(partial(self.shard.search, request))
            times.append(seconds)
            answers.append([self.checked_row(point) for point in points])
        return {"seconds": times, "rows": answers}

    def get(self, rows: list[int]) -> Reply:
        times = []
        for row in rows:
            seconds, points = timed(partial(self.shard.retrieve, [row], True, False))
            self.checked_row(points[0])
            times.append(seconds)
        return {"seconds": times}

    def put(self, count: int) -> Reply:
        times = []
        for row in range(count):
            update = self.queries.upsert(range(row, row + 1), first_id=self.size)
            times.append(timed(partial(self.shard.update, update))[0] + timed(self.shard.flush)[0])
        return {"seconds": times}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--size", type=int, required=True)
    parser.add_argument("folder", type=Path)
    args = parser.parse_args()
    worker = Worker(args.data, args.size, args.folder)
    print(json.dumps({"seconds": []}), flush=True)
    for line in sys.stdin:
        request = json.loads(line)
        print(json.dumps(getattr(worker, request.pop("op"))(**request)), flush=True)
    worker.shard.close()


if __name__ == "__main__":
    main()
