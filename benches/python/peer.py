"""What the peers' workers share: the data, the clock, and the checks on what comes back."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter
from typing import Any, Generic, TypedDict, TypeVar

import numpy as np
from numpy.typing import NDArray

DIMENSIONS = 384
HITS = 10
BATCH = 5000
Reply = dict[str, Any]
Condition = tuple[str, int]
Answer = TypeVar("Answer")


class Setting(TypedDict):
    width: int
    oversampling: float | None


def timed(call: Callable[[], Answer]) -> tuple[float, Answer]:
    start = perf_counter()
    output = call()
    return perf_counter() - start, output


def fields(row: int) -> dict[str, int]:
    return {"a": row % 10, "b": row % 100}


@dataclass
class Batch:
    ids: list[int]
    texts: list[str]
    vectors: NDArray[np.float32]


class Corpus:
    def __init__(self, stem: Path, size: int | None = None) -> None:
        self.texts = stem.with_suffix(".txt").read_text(encoding="utf-8").splitlines()[:size]
        count = len(self.texts) * DIMENSIONS
        self.vectors = np.fromfile(stem.with_suffix(".f32"), "<f4", count).reshape(-1, DIMENSIONS)

    def batch(self, first: int, count: int, first_id: int) -> Batch:
        texts = self.texts[first : first + count]
        ids = list(range(first_id, first_id + len(texts)))
        return Batch(ids, texts, self.vectors[first : first + count])


class Peer(ABC, Generic[Answer]):
    """A store. Each `prepare_` method builds a call, and only that call is timed.

    Answers become Python's own values after the clock stops, so that a binding adds as little as
    it can.
    """

    package: str

    def __init__(self, records: Corpus, queries: Corpus, folder: Path) -> None:
        self.records, self.queries, self.folder = records, queries, str(folder)

    @abstractmethod
    def create(self) -> None: ...

    @abstractmethod
    def connect(self) -> None: ...

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def prepare_add(self, batch: Batch) -> Callable[[], object]: ...

    @abstractmethod
    def prepare_search(
        self, query: int, condition: Condition | None, setting: Setting | None
    ) -> Callable[[], Answer]: ...

    @abstractmethod
    def prepare_get(self, row: int) -> Callable[[], Answer]: ...

    @abstractmethod
    def read(self, answer: Answer) -> Iterable[Sequence[Any]]:
        """The id, text, `a` and `b` of each hit."""

    def flush(self) -> None:
        """Puts what was added on disk, if adding it did not."""

    def build_indexes(self) -> None:
        """Builds what adding did not."""

    def load(self) -> Reply:
        starts = range(0, len(self.records.texts), BATCH)
        adds = [self.prepare_add(self.records.batch(first, BATCH, first)) for first in starts]
        steps = [self.create, *adds, self.flush, self.first_answer]
        return {"seconds": [sum(timed(step)[0] for step in steps)]}

    def settle(self) -> Reply:
        return {"seconds": [timed(self.build_indexes)[0]]}

    def open(self) -> Reply:
        return {"seconds": [timed(self.connect)[0] + timed(self.first_answer)[0]]}

    def search(
        self, queries: list[int], filter: Condition | None, setting: Setting | None
    ) -> Reply:
        return self.answer(self.prepare_search(query, filter, setting) for query in queries)

    def get(self, rows: list[int]) -> Reply:
        return self.answer(self.prepare_get(row) for row in rows)

    def put(self, rows: list[int]) -> Reply:
        size = len(self.records.texts)
        adds = [self.prepare_add(self.queries.batch(row, 1, size + row)) for row in rows]
        return {"seconds": [timed(add)[0] + timed(self.flush)[0] for add in adds]}

    def first_answer(self) -> None:
        self.prepare_search(0, None, None)()

    def answer(self, calls: Iterable[Callable[[], Answer]]) -> Reply:
        times, rows = [], []
        for call in calls:
            seconds, answer = timed(call)
            times.append(seconds)
            rows.append([self.checked_row(*hit) for hit in self.read(answer)])
        return {"seconds": times, "rows": rows}

    def checked_row(self, row: int, *content: object) -> int:
        if content != (self.records.texts[row], *fields(row).values()):
            raise SystemExit(f"row {row} came back as {content}")
        return row
