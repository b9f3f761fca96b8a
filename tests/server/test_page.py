"""The page, in headless Chromium. With SCREENSHOTS set to a folder, the last test fills it."""

import os
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.server.http_support import HTTP
from tests.server.support import TINY_MARIAN, sentences, wait_until_busy, wait_until_idle
from tests.support.models import relabelled
from tests.support.server import PATIENCE

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=100 * PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def visit(browser):
    """Opens a server's page. The test fails if it then has an error or calls anywhere else."""
    faults = []

    def open_page(server, **options):
        page = browser.new_page(**options)
        url = f"http://{server.http_address}/"
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda line: "Policy" in line.text and faults.append(line.text))
        page.on("request", lambda sent: sent.url.startswith(url) or faults.append(sent.url))
        page.goto(url)
        expect(page.locator("#to option").first).to_be_attached()
        return page

    yield open_page
    for context in browser.contexts:
        context.close()
    assert not faults


def test_it_works_by_keyboard(visit, gateway):
    page = visit(gateway, permissions=["clipboard-read", "clipboard-write"])
    translation = page.get_by_role("textbox", name="Translation", exact=True)
    expect(page.get_by_label("Text to translate")).to_be_focused()
    page.keyboard.type("The house is small.")
    expect(translation).to_have_text("Das Haus ist klein.")
    expect(page.locator("#alternatives li")).to_have_count(3)

    for key in "Tab", "Tab", "Tab", "ArrowRight", "ArrowRight":
        page.keyboard.press(key)
    expect(page.get_by_role("status")).to_have_text("Haus, from house")
    expect(page.locator("span.chosen")).to_have_text(["Haus", "house", "Haus"])

    for key in "Tab", "Enter":
        page.keyboard.press(key)
    expect(page.locator("#copy")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == "Das Haus ist klein."

    for key in "Shift+Tab", "Shift+Tab", "ArrowUp":
        page.keyboard.press(key)
    expect(translation).to_have_text("La maison est petite.")


def test_words_line_up_after_characters_of_several_bytes(visit, gateway):
    page = visit(gateway)
    page.fill("#source", "The café in Łódź has a cake 🎂.\nThe house is small.")
    page.locator("#translation span", has_text="klein").hover()
    expect(page.locator("#mirror mark")).to_have_text("small")
    expect(page.locator("#target-words span")).to_have_text("Das Haus ist klein .".split())


@pytest.mark.parametrize("kind", ["Plain text", "HTML", "Markdown"])
def test_typed_markup_stays_text(visit, gateway, kind):
    text = "<script>alert(1)</script> The <b>house</b> is <img src=x onerror=alert(2)> &amp; red."
    page = visit(gateway, bypass_csp=True)  # The page must not need its second defence.
    page.select_option("#format", label=kind)
    page.fill("#source", text)
    expect(page.locator("#alternatives li").first).to_contain_text("<img src=x onerror=alert(2)>")
    page.locator("#translation span").last.hover()
    (expected,) = gateway.translate(text, format=page.input_value("#format"))
    assert page.text_content("#translation") == expected
    assert page.text_content("#mirror") == text
    assert "<script>" in expected
    expect(page.locator("main :is(script, b, img)")).to_have_count(0)


def test_the_policy_forbids_turning_a_string_into_markup(browser, gateway):
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(f"http://{gateway.http_address}/")
        with pytest.raises(Exception, match="TrustedHTML"):
            page.evaluate("document.body.innerHTML = '<b>'")


def test_it_shows_the_detected_language_and_warnings(visit, gateway):
    page = visit(gateway)
    page.select_option("#from", "auto")
    page.fill("#source", "Los niños fueron al mercado con su madre esta mañana.")
    expect(page.locator("#from option:checked")).to_have_text("Detected: Spanish")
    expect(page.get_by_label("Warnings")).to_contain_text("the text is unchanged")
    page.fill("#source", "")
    expect(page.get_by_label("Warnings")).to_be_hidden()
    expect(page.locator("#translation")).to_be_empty()


def test_new_text_cancels_the_old(visit, gateway):
    before = gateway.metric("tercuman_requests_total", code="CANCELLED")
    page = visit(gateway)
    page.fill("#source", " ".join(sentences(4000, 90_000)))
    wait_until_busy(gateway)
    page.fill("#source", "The house is small.")
    expect(page.locator("#translation")).to_have_text("Das Haus ist klein.")
    wait_until_idle(gateway)
    assert gateway.metric("tercuman_requests_total", code="CANCELLED") > before


def test_it_asks_for_a_key_swaps_languages_and_says_when_the_server_is_gone(
    visit, start_server, tmp_path
):
    relabelled(TINY_MARIAN, tmp_path / "a", "en", "de")
    relabelled(TINY_MARIAN, tmp_path / "b", "de", "en")
    server = start_server(HTTP, model=tmp_path, env={"TERCUMAN_API_KEYS": "shop shop-0123456789"})
    page = visit(server)
    page.fill("#source", "Good night.")
    expect(page.get_by_role("alert")).to_contain_text("Enter an API key")
    page.get_by_label("API key").fill("wrong")
    expect(page.get_by_role("alert")).to_contain_text("not known")
    page.get_by_label("API key").fill("shop-0123456789")
    expect(page.locator("#copy")).to_be_enabled()
    translation = page.text_content("#translation")
    page.get_by_label("Swap the languages").click()
    assert [page.input_value(name) for name in ("#from", "#to", "#source")] == [
        "de",
        "en",
        translation,
    ]
    server.stop()
    page.fill("#source", "Gute Nacht.")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")


@pytest.mark.parametrize(
    ("width", "scheme"), [(1100, "light"), (1100, "dark"), (360, "light")], ids=str
)
def test_it_fits_a_desk_and_a_phone(visit, gateway, width, scheme):
    phone = width < 500
    size = {"width": width, "height": 640}
    page = visit(gateway, viewport=size, color_scheme=scheme, is_mobile=phone, has_touch=phone)
    page.fill("#source", "Yesterday we sent the parcel to our new office in Berlin.")
    expect(page.locator("#alternatives li")).to_have_count(3)
    word = page.locator("#translation span", has_text=re.compile("schickt|sendet"))
    word.tap() if phone else word.hover()
    expect(page.locator("#mirror mark")).to_have_text("sent")
    source, target = (page.locator(name).bounding_box() for name in ("#source", "#translation"))
    assert (target["y"] > source["y"], target["x"] > source["x"]) == (phone, not phone)
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=f"{folder}/page-{width}-{scheme}.png", full_page=True)
    page.fill("#source", "https://example.org/" + "a" * 200)
    expect(page.locator("#translation")).to_contain_text("example.org")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
