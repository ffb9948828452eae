"""The map of `ksub report`, used in Chromium as a reader would. CHROMIUM and KSUB name the programs."""

import csv
import json
import math
import os
import random
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[3]
TOPICS = ["card pin", "refund shop", "rate euro", "login phone", "parcel late", "invoice tax"]
ROWS = 100 * len(TOPICS)
MARKUP = "</script><!--<script>document.title='run'</script><img src=x onerror=alert(1)>"
ODD_ID = f"odd\"'&amp;{MARKUP}"
ODD_TEXT = f"needle \\u003c {{x}} \u2028\u2029 🙂 {MARKUP}"
ODD_CLASS = f"<b>{MARKUP}"
QUIET = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Tickets on six topics, whose vectors lie in three pairs of clouds."""
    folder, draw = tmp_path_factory.mktemp("map"), random.Random(0)
    with open(folder / "rows.csv", "w", newline="") as rows:
        table = csv.writer(rows)
        table.writerow(["id", "text", "kind", *"abcdefghi"])
        for row in range(ROWS):
            topic = row % len(TOPICS)
            vector = [9 * (at == topic // 2) + 4 * (at == topic + 3) for at in range(9)]
            cells = [
                f"t-{row}-",
                f"{TOPICS[topic]} no{row}",
                f"kind{topic}" if topic else ODD_CLASS,
            ]
            if row == 7:
                cells[:2] = ODD_ID, ODD_TEXT
            table.writerow([*cells, *(draw.gauss(value, 0.5) for value in vector)])
    ksub = Path(os.environ.get("KSUB", ROOT / "target/debug/ksub")).resolve()
    rows = ["rows.csv", "--label-column", "kind", "--quiet"]
    flags = ["-k", "6", "--describe-by", "text", "--map", "--model", "m.h5", "--table", "table.csv"]
    subprocess.run([ksub, "cluster", "krbm", "--levels", *rows, *flags], cwd=folder, check=True)
    subprocess.run([ksub, "report", "m.h5", *rows, "-o", "page.html"], cwd=folder, check=True)
    return folder


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        program = os.environ.get("CHROMIUM") or shutil.which("chromium")
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def page(browser, folder):
    """It fails a test in which the page asks for any other file, or has anything to complain of."""
    page, events = browser.new_page(viewport={"width": 1300, "height": 1100}), []
    address = (folder / "page.html").as_uri()
    page.on("request", lambda request: request.url == address or events.append(request.url))
    for kind in ("pageerror", "console", "dialog"):
        page.on(kind, lambda event: events.append(event))
    page.goto(address)
    page.locator("#map").scroll_into_view_if_needed()
    yield page
    page.close()
    assert events == []


def table(folder):
    with open(folder / "table.csv", newline="") as file:
        return list(csv.DictReader(file))


def middle(page, selector):
    box = page.locator(selector).bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def spot(page, row):
    """Where a row is drawn, by way of the search."""
    page.fill("#map input", f"t-{row}-")
    page.hover("#map nav button")
    found = middle(page, "#map-ring")
    page.mouse.move(0, 0)
    page.fill("#map input", "")
    return found


def colours(page, spots=None):
    """The canvas's colours at these pixels of the window, or else the number of its coloured pixels."""
    read = """async (spots) => {
        await new Promise(requestAnimationFrame);
        const canvas = document.querySelector("canvas"), box = canvas.getBoundingClientRect();
        const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
        copy.drawImage(canvas, 0, 0);
        const all = copy.getImageData(0, 0, canvas.width, canvas.height).data;
        const first = ([x, y]) => 4 * (Math.floor(y - box.y) * canvas.width + Math.floor(x - box.x));
        if (spots) return spots.map(first).map((at) => [...all.subarray(at, at + 3)]);
        return all.filter((red, at) => at % 4 == 0 && Math.abs(red - all[at + 2]) > 30).length;
    }"""
    return page.evaluate(read, spots)


def test_a_row_is_drawn_where_it_answers_the_pointer_after_a_zoom_and_a_drag(page, folder):
    first, other = spot(page, 20), spot(page, 26)
    page.mouse.move(*first)
    page.mouse.wheel(0, -300)
    page.wait_for_function("() => document.querySelector('#map-tip').hidden")
    page.mouse.down()
    page.mouse.move(*middle(page, "canvas"), steps=3)
    page.mouse.up()
    moved = spot(page, 20)
    assert moved == pytest.approx(middle(page, "canvas"), abs=8)
    assert math.dist(moved, spot(page, 26)) > 1.5 * math.dist(first, other)
    assert colours(page, [moved]) != [[255] * 3]
    page.mouse.move(*moved)
    told = ["t-20-", "rate euro no20", table(folder)[20]["name"]]
    expect(page.locator("#map-tip > *")).to_have_text(told)
    page.get_by_label("Show all").click()
    assert spot(page, 26) == pytest.approx(other)
    page.get_by_label("Zoom in").click()
    page.get_by_label("Zoom out").click()
    page.locator("canvas").press("ArrowLeft")
    assert spot(page, 26) == pytest.approx((other[0] + 60, other[1]))


def test_a_search_counts_its_rows_and_fades_the_others(page):
    everything = colours(page)
    for words, found in [("T-20-", "1 row:"), ("late PARCEL", "100 rows"), ("(.*", "0 rows")]:
        page.fill("#map input", words)
        expect(page.locator("#map output")).to_contain_text(found)
        assert colours(page) < everything / 2
    page.fill("#map input", "")
    assert colours(page) == everything


def test_each_level_has_its_groups_and_a_click_leads_to_one_and_back(page, folder):
    rows, titles = table(folder), page.locator("#map option").all_inner_texts()
    levels = [title for title in titles if title.startswith("Level")]
    assert len(levels) == sum(column.startswith("level_") for column in rows[0]) > 1
    for number, title in enumerate(levels, 1):
        labels = [row[f"level_{number}"] for row in rows]
        page.select_option("#map select", label=title)
        expect(page.locator("#map nav button")).to_have_count(len(set(labels)))
        page.mouse.click(*spot(page, 20))
        expect(page.locator(":target")).to_be_in_viewport()
        expect(page.locator(":target")).to_contain_text(f"{labels[20]}")
        page.locator("tr:has(:target) button").click()
        expect(page.locator("canvas")).to_be_in_viewport()
        expect(page.locator("#map output")).to_contain_text(f"{labels.count(labels[20])} rows")
        page.get_by_label("Show all").click()


def test_ids_texts_and_names_stay_text(page):
    page.select_option("#map select", label="True classes")
    assert ODD_CLASS in page.locator("#map nav span").all_text_contents()
    page.fill("#map input", "needle")
    page.click("#map nav button")
    assert page.locator("#map-tip > *").all_text_contents() == [ODD_ID, ODD_TEXT, "kind1"]
    assert page.title() == "ksub: krbm"
    assert page.locator("img").count() == 0 and page.locator("script").count() == 2
    assert len(json.loads(page.locator("#map-data").text_content())["ids"]) == ROWS
