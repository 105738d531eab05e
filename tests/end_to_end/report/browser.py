"""Opens a report in Debian's headless Chromium, with no network.

browser.py PAGE           prints what the browser found, as JSON
browser.py PAGE FOLDER    saves screenshots of each section, at laptop and phone widths
"""

import base64
import json
import sys
from pathlib import Path
from typing import Any

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import WebDriverWait

WIDTHS = {"laptop": 1280, "phone": 390}

SURVEY = """
const done = arguments[0];
const all = (selector) => [...document.querySelectorAll(selector)];
all("details").forEach((fold) => (fold.open = true));
const decodes = (image) => Object.assign(new Image(), {src: image.href.baseVal}).decode().then(() => 1, () => 0);
const spills = (text) => {
  const [own, frame] = [text, text.ownerSVGElement].map((element) => element.getBoundingClientRect());
  return own.left < frame.left - 2 || own.right > frame.right + 2 || own.bottom > frame.bottom + 2;
};
Promise.all(all("svg image").map(decodes)).then((decoded) => done({
  images: decoded.length,
  broken_images: decoded.filter((ok) => !ok).length,
  empty_panels: all(".panel svg").filter((svg) => !(svg.getBBox().width > 50 && svg.clientHeight > 20)).length,
  cut_labels: all("svg text").filter(spills).map((text) => text.textContent),
  dead_links: all("a[href^='#']:not([download])").filter((a) => !document.getElementById(a.hash.slice(1))).map((a) => a.hash),
  requests: performance.getEntriesByType("resource").map((entry) => entry.name),
  cells: [...new Set(all("td.text").map((cell) => cell.textContent))],
  labels: [...new Set(all("svg text").map((text) => text.textContent))],
  bold: all("b").map((element) => element.textContent),
  overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
  load_seconds: performance.getEntriesByType("navigation")[0].duration / 1000,
}));
"""


def open_page(page: Path) -> webdriver.Chrome:
    options = webdriver.ChromeOptions()
    for flag in (
        "--headless",
        "--no-sandbox",  # which containers cannot provide
        "--enable-unsafe-swiftshader",  # WebGL without a graphics card
        "--disable-background-networking",
        "--disable-dev-shm-usage",
        "--hide-scrollbars",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND",
    ):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    browser = webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options)
    browser.set_network_conditions(offline=True, latency=0, throughput=0)
    browser.set_script_timeout(120)
    browser.get(page.resolve().as_uri())
    return browser


def set_width(browser: webdriver.Chrome, width: int) -> None:
    size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)


def click_clusters(browser: webdriver.Chrome, count: int) -> list[dict[str, Any]]:
    """Clicks the first rows of the cluster tables, and says where NiiVue's crosshair is after each."""
    visits = []
    for row in browser.find_elements(By.CSS_SELECTOR, "tr[data-mm]")[:count]:
        browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", row)
        row.find_element(By.TAG_NAME, "td").click()
        browser.execute_async_script("pending.then(arguments[0])")
        readout = WebDriverWait(browser, 60).until(
            lambda page: page.find_element(By.CSS_SELECTOR, "#viewer output").text
        )
        crosshair = browser.execute_script("return [...scene.frac2mm(scene.scene.crosshairPos)].slice(0, 3)")
        visits.append({"crosshair": crosshair, "readout": readout})
    return visits


def inspect_page(browser: webdriver.Chrome) -> dict[str, Any]:
    set_width(browser, WIDTHS["phone"])
    observations = browser.execute_async_script(SURVEY)
    observations["visits"] = click_clusters(browser, 2)
    observations["errors"] = [entry["message"] for entry in browser.get_log("browser") if entry["level"] == "SEVERE"]
    return observations


def save_screenshots(browser: webdriver.Chrome, directory: Path) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    for device, width in WIDTHS.items():
        set_width(browser, width)
        for section in browser.find_elements(By.TAG_NAME, "section"):
            clip = {
                "x": 0,
                "y": section.rect["y"],
                "width": width,
                "height": min(section.rect["height"], 12000),
                "scale": 1,
            }
            shot = browser.execute_cdp_cmd("Page.captureScreenshot", {"clip": clip, "captureBeyondViewport": True})
            (directory / f"{device}_{section.get_attribute('id')}.png").write_bytes(base64.b64decode(shot["data"]))
    for device, width in WIDTHS.items():
        set_width(browser, width)
        browser.execute_script("document.querySelector('tr[data-mm]')?.closest('details').setAttribute('open', '')")
        if click_clusters(browser, 1):
            browser.save_screenshot(str(directory / f"{device}_viewer.png"))


def main() -> None:
    with open_page(Path(sys.argv[1])) as browser:
        if len(sys.argv) > 2:
            save_screenshots(browser, Path(sys.argv[2]))
        else:
            print(json.dumps(inspect_page(browser)))


if __name__ == "__main__":
    main()
