"""The review page in a real browser."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from servers import serving
from support import EX, GRAPH, rows

MARKUP, HEBREW = "<img src=x onerror=alert(1)></script>&amp;", "תל אביב (2)"
VERDICTS = f"SELECT ?v ?who {{ GRAPH <{GRAPH}reviews> {{ [] kge:verdict ?v ; kge:reviewer ?who }} }} ORDER BY ?v"


@pytest.fixture
def page():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program).new_page()
        page.problems = []
        page.on("dialog", lambda dialog: page.problems.append(dialog.message) or dialog.dismiss())
        page.on("pageerror", lambda error: page.problems.append(error))
        page.on("request", lambda request: "//127.0.0.1" in request.url or page.problems.append(request.url))
        expect.set_options(timeout=20_000)
        yield page
        assert not page.problems


def test_reviewing_from_the_keyboard_survives_a_kill(job, page):
    with serving() as server:
        page.goto(server.root)
        expect(page.locator("#progress")).to_contain_text(f"{job.first.predicted} open")
        page.fill("#reviewer", "Ada Sarr")
        page.keyboard.press("Enter")
        claims = []
        for key in "arsr":
            claims.append(page.inner_text("#claim"))
            page.keyboard.press(key)
        page.keyboard.press("u")
        assert page.inner_text("#claim") == claims[-1] and len(set(claims)) == 4
        assert page.locator("#picture .guess").count() and "Because" in page.inner_text("#reasons")
        for key in "a" * 30:
            expect(page.locator("#question")).to_be_visible()
            page.keyboard.press(key)
        expect(page.locator("#progress")).to_have_text(f"31 accepted · 1 rejected · {job.first.predicted - 32} open")

        page.click("nav >> text=SPARQL")
        page.fill("#query", VERDICTS)
        page.keyboard.press("Control+Enter")
        expect(page.locator("#outcome")).to_contain_text("32 rows")
        page.click("nav >> text=Review")
        expect(page.locator("#question")).to_be_visible()
        server.process.kill()
        shown = page.inner_text("#claim")
        page.keyboard.press("r")
        expect(page.locator("#alert")).to_contain_text("Not saved")
        assert page.inner_text("#claim") == shown
    assert [(verdict[-8:], who) for verdict, who in rows(VERDICTS)] == [("Accepted", "Ada Sarr")] * 31 + [
        ("Rejected", "Ada Sarr")
    ]


def test_filters_the_overview_and_awkward_labels(job, page):
    labels = [f':town{n} rdfs:label "{MARKUP if n % 2 else HEBREW}"' for n in range(10)]
    job([*labels, ':livesIn rdfs:label "<b>lives</b> in"', "<javascript:alert(2)> :worksAt :firm1"])
    with serving() as server:
        page.goto(server.root)
        page.select_option("[name=predicate]", f"<{EX}livesIn>")
        for label in (MARKUP, HEBREW):
            page.fill("[name=entity]", label[:7].upper())
            page.keyboard.press("Enter")
            expect(page.locator("#claim")).to_contain_text(f"<b>lives</b> in {label}")
            assert page.locator("#reasons bdi", has_text=label).count()
        places = [part.bounding_box()["x"] for part in page.locator("#claim bdi").all()]
        assert places == sorted(places) and page.get_attribute("#claim > a", "href").startswith(f"{EX}person")
        page.fill("[name=entity]", "javascript")
        page.keyboard.press("Enter")
        expect(page.locator("#claim")).to_contain_text("alert(2)")
        assert not page.locator("a[href^=javascript]").count()
        page.fill("[name=highest]", "10")
        page.keyboard.press("Tab")
        expect(page.locator("#empty")).to_contain_text("Nothing is left")

        page.reload()
        page.click("nav >> text=Overview")
        expect(page.locator("#overview-tab")).to_contain_text("<b>lives</b> in")
        assert page.locator(".plot circle").count()
        rule = page.locator("[data-rule]").first
        text = rule.inner_text()
        rule.click()
        expect(page.locator("#reasons")).to_contain_text(text)
        page.click("text=Facts about >> nth=0")
        expect(page.locator("#answer")).to_contain_text(f"{EX}worksAt")
        for name in ("why", "live predictions"):
            page.select_option("#named", name)
            expect(page.locator("#answer")).to_contain_text("Because")
        assert not page.locator("main img, main script").count()
