"""sqlite-vec by its documented recipe for speed: scan sign bits, then rescore the best in f32.

apsw is the driver, since Python's own cannot always load extensions. Every commit is synced.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import apsw
import sqlite_vec
from peer import DIMENSIONS, HITS, Batch, Condition, Peer, Setting, fields

DEFAULT_CANDIDATES = 80
PRAGMAS = "pragma journal_mode = wal; pragma synchronous = full; pragma mmap_size = 2000000000"
SCHEMA = f"""
    create table record(id integer primary key, text, a, b);
    create table vector(id integer primary key, floats);
    create virtual table sign using vec0(bits bit[{DIMENSIONS}], a integer, b integer)
"""
# Distance ranks unit vectors as cosine does.
SEARCH = """
    with candidate as materialized (
        select rowid as id from sign where bits match vec_quantize_binary(?1) and k = ?2 {where}
    ), best as (
        select id, vec_distance_l2(floats, ?1) as distance
        from candidate join vector using (id) order by distance limit ?3
    )
    select id, text, a, b from best join record using (id) order by distance
"""


class Worker(Peer[Any]):
    package = "sqlite-vec"

    def create(self) -> None:
        self.connect()
        self.database.execute(SCHEMA)

    def connect(self) -> None:
        self.database = apsw.Connection(f"{self.folder}/records.sqlite")
        self.database.enable_load_extension(True)
        self.database.load_extension(sqlite_vec.loadable_path())
        self.database.execute(PRAGMAS).fetchall()

    def close(self) -> None:
        self.database.close()

    def prepare_add(self, batch: Batch) -> Callable[[], object]:
        texts = zip(batch.ids, batch.texts, strict=True)
        records = [(row, text, *fields(row).values()) for row, text in texts]
        vectors = [(row, v.tobytes()) for row, v in zip(batch.ids, batch.vectors, strict=True)]
        signs = [(row, floats, *fields(row).values()) for row, floats in vectors]

        def add() -> None:
            with self.database as database:
                database.executemany("insert into record values (?, ?, ?, ?)", records)
                database.executemany("insert into vector values (?, ?)", vectors)
                database.executemany(
                    "insert into sign(rowid, bits, a, b) values (?, vec_quantize_binary(?), ?, ?)",
                    signs,
                )

        return add

    def prepare_search(
        self, query: int, condition: Condition | None, setting: Setting | None
    ) -> Callable[[], Any]:
        search = SEARCH.format(where=f"and {condition[0]} = {condition[1]}" if condition else "")
        candidates = setting["width"] if setting else DEFAULT_CANDIDATES
        values = (self.queries.vectors[query].tobytes(), candidates, HITS)
        return lambda: self.database.execute(search, values).fetchall()

    def prepare_get(self, row: int) -> Callable[[], Any]:
        get = "select id, text, a, b from record where id = ?"
        return lambda: self.database.execute(get, (row,)).fetchall()

    def read(self, answer: Any) -> Iterable[Sequence[Any]]:
        return list(answer)
