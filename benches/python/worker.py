"""A peer's worker. src/worker/protocol.rs defines the requests."""

from __future__ import annotations

import argparse
import importlib
import json
import sys
from importlib.metadata import version
from pathlib import Path

from peer import Corpus


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("module", help="the module whose Worker answers, such as lance_store")
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--size", type=int, required=True)
    parser.add_argument("folder", type=Path)
    args = parser.parse_args()
    records, queries = Corpus(args.data / "base", args.size), Corpus(args.data / "query")
    worker = importlib.import_module(args.module).Worker(records, queries, args.folder)
    print(json.dumps(version(worker.package)), flush=True)
    for line in sys.stdin:
        request = json.loads(line)
        print(json.dumps(getattr(worker, request.pop("op"))(**request)), flush=True)
    worker.close()


if __name__ == "__main__":
    main()
