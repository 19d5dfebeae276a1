"""all-MiniLM-L6-v2 in f32 under ONNX Runtime, from a text to its unit vector, on one thread."""

from __future__ import annotations

from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from peer import Corpus, Reply, timed
from tokenizers import Tokenizer

MODEL = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
# The corpus's vectors come from the quantised model.
LEAST_COSINE = 0.9


class Worker:
    package = "onnxruntime"

    def __init__(self, _records: Corpus, queries: Corpus, _folder: Path) -> None:
        download = partial(hf_hub_download, MODEL, revision=REVISION)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.model = onnxruntime.InferenceSession(download("onnx/model.onnx"), options)
        self.tokenizer = Tokenizer.from_file(download("tokenizer.json"))
        # The file pads every text to 128 tokens.
        self.tokenizer.no_padding()
        self.queries = queries

    def vector(self, text: str) -> NDArray[np.float32]:
        ids = np.array([self.tokenizer.encode(text).ids])
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        pooled: NDArray[np.float32] = self.model.run(None, inputs)[0][0].sum(0)
        return pooled / np.linalg.norm(pooled)

    def embed(self, queries: list[int]) -> Reply:
        times = []
        for query in queries:
            seconds, vector = timed(partial(self.vector, self.queries.texts[query]))
            if vector @ self.queries.vectors[query] < LEAST_COSINE:
                raise SystemExit(f"query {query} was embedded wrongly")
            times.append(seconds)
        return {"seconds": times}

    def close(self) -> None:
        del self.model
