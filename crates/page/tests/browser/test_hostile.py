"""Hostile memories stay text, and another page on this host gets nowhere."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote

from playwright.sync_api import Browser, Page, expect
from stage import HELD, Store

# It leaves an attribute, a title and an SVG, whichever it is in. A name cannot have its slashes.
MARKUP = "\"'></title></svg><img class=planted src=x onerror=ran=1><script>ran=1</script>\u202e"
NAME = MARKUP.replace("/", "") + "W" * 900

SYMPTOMS = """() => ({
    ran: 'ran' in window,
    planted: document.querySelectorAll('.planted, script').length,
    escapedTwice: /&#\\d|<\\/(rect|ins|section)>/.test(document.body.innerText),
    overridden: document.body.innerText.includes('\u202e'),
    overflows: document.documentElement.scrollWidth > innerWidth,
    endless: document.documentElement.scrollHeight > 12000,
})"""


def test_hostile_text_stays_text_on_every_page(browser: Browser, store: Store) -> None:
    place = ("--key", NAME, "--ns", NAME, "--meta", f"note={MARKUP}")
    label = ("--as", "outside", "--label", NAME)
    store.put(f"Old {MARKUP}", *place)
    held = store.put(f"New {MARKUP} {'W' * 200_000}", *place, *label, status=HELD)
    parent = store.put(f"Parent {MARKUP}" + "\n" * 5000 + "W" * 5000, "--ns", NAME, *label)
    store.put(f"Child {MARKUP}", "--as", "agent", "--ns", NAME, "--derived-from", parent)
    name = quote(f"outside:{NAME}")
    addresses = [
        "review",
        f"review?source={name}",
        f"group?decision=release&source={name}",
        "alerts",
        f"search?query={quote(MARKUP)}&namespace={quote(NAME)}",
        f"search?query=x&filter={quote(MARKUP)}",
        f"record?id={held}",
        f"record?id={parent}",
        "sources?find=outside",
        "source?name=outside",
        *(f"{page}?name={name}" for page in ("source", "trace", "revoke")),
        f"source?name={name}-unknown",
        "health",
    ]
    # With the content policy off, so that the escaping is tested alone.
    with browser.new_context(bypass_csp=True) as context:
        page = context.new_page()
        with store.shown_in(page) as root:
            for address in addresses:
                page.goto(root + address)
                assert "<img class=" in page.locator("main").inner_text(), address
                for width in (1280, 360):
                    page.set_viewport_size({"width": width, "height": 800})
                    symptoms = page.evaluate(SYMPTOMS)
                    assert not any(symptoms.values()), (address[:30], width, symptoms)


def test_a_script_would_not_run_even_if_it_got_in(page: Page, store: Store) -> None:
    store.put("Hello.")
    with store.shown_in(page):
        with page.expect_console_message(lambda message: "inline event handler" in message.text):
            page.evaluate("document.body.innerHTML = '<img src=icon.svg onload=ran=1>'")
        assert not page.evaluate("'ran' in window")


@contextmanager
def another_port(html: str, heard: list[str]) -> Iterator[str]:
    """Serves `html` on this host, and keeps the headers of each request."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            heard.append(str(self.headers))
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(html.encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def test_another_port_learns_no_secret_and_cannot_act(page: Page, store: Store) -> None:
    store.put("Always ask.", "--key", "rule")
    held = store.put("Never ask.", "--key", "rule", "--as", "outside", status=HELD)
    heard: list[str] = []
    with store.shown_in(page) as root:
        action = f"{root}review?decision=release"
        form = f'<form method=post action="{action}"><button name=id value={held}>Go</button>'
        with another_port(form, heard) as address:
            page.evaluate("address => { location = address }", address)
            page.get_by_role("button", name="Go").click()
            expect(page.get_by_text("did not come from the page itself")).to_be_visible()
        assert store.held() == [held]
    assert heard
    assert not any("Cookie" in headers or root.split("/")[3] in headers for headers in heard)
