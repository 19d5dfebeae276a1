"""An operator's work through the page, checked in the store by another process."""

import json

from playwright.sync_api import Page, expect
from stage import HELD, Store

MARKUP = "<img src=x onerror=\"document.title='ran'\">"
FORUM = ("--as", "outside", "--label", "<b>forum</b>")


def press(page: Page, name: str) -> None:
    button, link = (page.get_by_role(role, name=name, exact=True) for role in ("button", "link"))
    with page.expect_navigation():
        button.or_(link).first.click()


def hold_many(store: Store, count: int) -> None:
    store.run("grant", "feed", "--tier", "standard")
    store.run("freeze", "feed")
    rows = "\n".join(json.dumps({"text": f"Item {number}."}) for number in range(count))
    store.run("import", "-", "--as", "feed", stdin=rows, status=HELD)


def test_a_change_is_released_and_a_delete_rejected(page: Page, store: Store) -> None:
    store.put("Pay account 4471.", "--key", "account")
    store.put(f"Pay account 9902. {MARKUP}", "--key", "account", *FORUM, status=HELD)
    store.put("Maya is allergic to peanuts.", "--key", "allergy")
    store.run("delete", "--key", "allergy", "--as", "outside", status=HELD)
    with store.shown_in(page):
        expect(page.locator("del")).to_have_text("4471")
        expect(page.locator("ins")).to_have_text(["9902", MARKUP])
        press(page, "Release")
        expect(page.get_by_role("status")).to_have_text("Released 1 request.")
        expect(page.get_by_role("article")).to_contain_text("Delete allergy")
        press(page, "Reject")
        expect(page.get_by_text("Nothing is waiting")).to_be_visible()
        assert store.served() == {f"Pay account 9902. {MARKUP}", "Maya is allergic to peanuts."}


def test_a_long_queue_is_decided_by_keyboard_and_as_a_group(page: Page, store: Store) -> None:
    hold_many(store, 23)
    with store.shown_in(page):
        expect(page.get_by_role("article")).to_have_count(20)
        press(page, "Next page")
        for box in page.get_by_role("checkbox").all():
            box.press("Space")
        box.press("Enter")
        assert len(store.held()) == 23
        page.get_by_role("button", name="Release selected").press("Enter")
        expect(page.get_by_role("status")).to_have_text("Released 3 requests.")

        press(page, "Reject all 20…")
        late = store.put("Came in after the preview.", "--as", "feed", status=HELD)
        press(page, "Reject 20 requests")
        assert store.held() == [late]
        assert store.served() == {"Item 20.", "Item 21.", "Item 22."}


def test_a_source_is_traced_revoked_and_brought_back(page: Page, store: Store) -> None:
    store.put("The depot is in Ghent.")
    planted = store.put(f"The depot closes at noon. {MARKUP}", *FORUM)
    store.put("Go early on Fridays.", "--as", "agent", "--derived-from", planted)
    store.run("search", "noon", "--as", "agent")
    before = store.served()
    with store.shown_in(page) as root:
        page.goto(f"{root}search?query=noon")
        expect(page.get_by_role("article")).to_contain_text("from words")
        press(page, planted)
        expect(page.locator("svg.lineage a")).to_contain_text([MARKUP, "Go early"])
        press(page, "Trace its source")
        # The agent's search and the listing above count as reads, and the page's search does not.
        expect(page.locator(".figures dd")).to_have_text(["1", "1", "0", "0", "2"])
        readers = page.locator("table", has_text="Receipt").locator("a[href^=source]")
        expect(readers).to_have_text(["user", "agent"])

        press(page, "Revoke…")
        expect(page.locator(".figures dd")).to_have_text(["1", "1", "0", "0"])
        assert store.served() == before
        press(page, "Revoke as previewed")
        assert store.served() == {"The depot is in Ghent."}
        expect(page.locator("header .pill.bad")).to_have_text("revoked")
        press(page, "Undo")
        assert store.served() == before


def test_a_source_is_frozen_and_its_alert_dismissed(page: Page, store: Store) -> None:
    store.put("The depot is in Ghent.")
    with store.shown_in(page):
        for name in ("Sources", "agent", "Freeze"):
            press(page, name)
        store.put("Held.", "--as", "agent", status=HELD)
        press(page, "Unfreeze")
        expect(page.locator("svg rect.held title")).to_contain_text("1 held")
        store.put("Admitted.", "--as", "agent")

        open_alerts = len(store.run("alerts")["alerts"])
        page.get_by_role("link", name="Alerts").click()
        press(page, "Dismiss")
        assert len(store.run("alerts")["alerts"]) == open_alerts - 1


def test_the_chain_is_verified_against_a_head(page: Page, store: Store) -> None:
    store.put("The depot is in Ghent.")
    with store.shown_in(page):
        press(page, "Health")
        head = page.locator(".head").inner_text()
        assert head == store.run("head")["head"]
        press(page, "Verify now")
        expect(page.get_by_role("status")).to_contain_text("Nothing is wrong")
        page.get_by_label("An earlier head").fill(head[:-1] + ("1" if head[-1] == "0" else "0"))
        press(page, "Verify now")
        expect(page.get_by_role("alert")).to_contain_text("does not pass through")
