"""A store, the real `vouchmem ui` on it, and a headless Chromium."""

import json
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, Page, sync_playwright

HELD = 3


class Store:
    """A directory, used through the binary that VOUCHMEM_BINARY names."""

    def __init__(self, directory: Path) -> None:
        self.command = [os.environ["VOUCHMEM_BINARY"], "--dir", str(directory), "--keyword-only"]

    def run(self, *words: str, status: int = 0, stdin: str = "") -> Any:
        ran = subprocess.run(
            [*self.command, "--json", *words], input=stdin, capture_output=True, encoding="utf-8"
        )
        assert ran.returncode == status, ran.stdout + ran.stderr
        return json.loads(ran.stdout)

    def put(self, text: str, *options: str, status: int = 0) -> str:
        return str(self.run("put", "-", *options, status=status, stdin=text)["id"])

    def served(self, *options: str) -> set[str]:
        return {record["text"] for record in self.run("list", *options)["items"]}

    def held(self) -> list[str]:
        return [item["record"]["id"] for item in self.run("review")["items"]]

    @contextmanager
    def shown_in(self, page: Page) -> Iterator[str]:
        """Opens the printed link, and gives the address of the folder of pages."""
        with subprocess.Popen([*self.command, "ui"], stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout
                links = (re.search(r"http://\S+", line) for line in server.stdout)
                page.goto(next(link for link in links if link)[0], wait_until="commit")
                page.wait_for_url("**/review")
                yield page.url.removesuffix("review")
            finally:
                server.kill()


@contextmanager
def chromium() -> Iterator[Browser]:
    """The browser that VOUCHMEM_CHROMIUM names, or the one on the path, or Playwright's own."""
    path = os.environ.get("VOUCHMEM_CHROMIUM") or shutil.which("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic"])
