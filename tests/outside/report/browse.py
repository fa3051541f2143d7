"""Opens a report in Chromium as a reviewer would, and prints what it saw as JSON."""

import json
import shutil
import sys
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

# Clicks one number for each address, and gives those whose trace is empty or another's.
UNTRACED = """() => {
  const numbers = new Map([...document.querySelectorAll("[data-address]")].map((n) => [n.dataset.address, n]));
  return [...numbers].filter(([address, number]) => {
    number.dispatchEvent(new MouseEvent("click", { bubbles: true }));
    const shown = (id) => document.getElementById(id).textContent;
    return shown("trace-address") !== address || !shown("trace-tree");
  }).map(([address]) => address);
}"""


def visit(browser: Browser, url: str, width: int) -> dict[str, object]:
    page = browser.new_page(viewport={"width": width, "height": 800})
    requests: list[str] = []
    errors: list[str] = []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("console", lambda message: errors.append(message.text))
    page.goto(url)
    panel = page.locator("#trace-panel")
    seen: dict[str, object] = {
        "page_width": page.evaluate("document.documentElement.scrollWidth"),
        "figures": page.locator("svg:visible").count(),
        "open_at_first": panel.is_visible(),
    }
    number = page.locator('[data-address="evaluate.ew.sharpe"]').first
    number.click()
    closed = panel.locator("details:not([open]) > summary")
    while closed.count():
        closed.first.click()
    seen.update(clicked=number.inner_text(), trace=panel.inner_text())
    page.keyboard.press("Escape")
    seen.update(open_at_last=panel.is_visible(), untraced=page.evaluate(UNTRACED))
    return {**seen, "requests": [other for other in requests if other != url], "errors": errors}


with sync_playwright() as playwright:
    chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    report = Path(sys.argv[1]).resolve().as_uri()
    print(json.dumps({width: visit(chromium, report, width) for width in (1400, 380)}))
