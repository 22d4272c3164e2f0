"""Opens the reports of `evaluate`, `compare` and `simulate` offline in Chromium, and saves each of their plots.

Usage: check_in_browser.py build/PRESET
"""

import json
import shutil
import struct
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

from playwright.sync_api import sync_playwright

LABELS = ["</title><script>console.error('ran')</script>", '<img src=x onerror=alert(1)> & "ü_{T}']

# The lettering that does not fit into its picture.
FIND_OVERHANG = """[...document.querySelectorAll('figure text')].filter(text => {
    const own = text.getBoundingClientRect(), frame = text.closest('figure').firstChild.getBoundingClientRect();
    return own.left < frame.left || own.right > frame.right || own.top < frame.top || own.bottom > frame.bottom;
}).map(text => text.textContent)"""


def write_report(program, folder, workload, dataset):
    data, model = ["--data", dataset, "--device", "cpu"], folder / "run"
    for command in (
        ["train", workload, *data, "--preset", "tiny", "--steps", 60, "--out", model],
        ["evaluate", "--model", model, model, "--labels", *LABELS, *data, "--events", 100, "--out", folder],
    ):
        done = subprocess.run([program, *map(str, command)], capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
    return folder / "report.html"


def write_comparison(program, folder):
    results = [folder / f"{number}.json" for number in range(len(LABELS))]
    for label, result in zip(LABELS, results, strict=True):
        command = [program, "bench", "suite", "--size", "tiny", "--device", "cpu", "--label", label, "--out", result]
        subprocess.run(command, capture_output=True, check=True)
    subprocess.run([program, "compare", *results, "--out", folder / "comparison.html"], capture_output=True, check=True)
    return folder / "comparison.html"


def write_predictions(program, folder):
    graph, times = folder / "graph.dot", folder / "times.json"
    quoted = [label.replace('"', '\\"') for label in LABELS]
    graph.write_text("digraph {" + "".join(f'{n} [label="{label}"];' for n, label in enumerate(quoted)) + "}")
    times.write_text(json.dumps(dict.fromkeys(LABELS, 1)))
    offload = ["offload", "--data-flow", graph, "--timing", times, "--node", "sierra", "--sweep", "mode=none,async"]
    for name, command in ("offload", [*offload, "speedup=1:64:x4"]), ("scaling", ["scaling", "--steps", "1"]):
        subprocess.run([program, "simulate", *command, "--out", folder / name], capture_output=True, check=True)
    return folder / "offload/report.html", folder / "scaling/report.html"


def save(page, figure, kind):
    with page.expect_download() as download:
        figure.locator(f"[data-save={kind}]").click()
    assert download.value.suggested_filename.endswith(f".{kind}")
    page.wait_for_timeout(120)  # Chromium drops more than ten downloads in a second
    return Path(download.value.path()).read_bytes()


def check(page, report, least_figures, note, labels=LABELS):
    complaints, requests = [], []
    for event in "console", "pageerror", "dialog":
        page.on(event, lambda what: complaints.append(str(what)))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(report.as_uri())
    assert requests == [report.as_uri()], requests
    assert all(label in "".join(page.locator("table").all_inner_texts()) for label in labels)
    assert page.evaluate(FIND_OVERHANG) == [], page.evaluate(FIND_OVERHANG)
    figures = page.locator("figure").all()
    assert len(figures) >= least_figures
    for figure in figures:
        picture = ElementTree.fromstring(save(page, figure, "svg"))
        assert picture.tag == "{http://www.w3.org/2000/svg}svg" and note in "".join(picture.itertext())
    assert struct.unpack_from(">4s12xI", save(page, figures[0], "png")) == (b"\x89PNG", 1920)
    assert not complaints, complaints
    print(f"Chromium shows and saves {len(figures)} plots offline, with nothing on its console")


def main():
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
        program = Path(sys.argv[1]) / "bin/partikern"
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        offline = browser.new_context(offline=True)
        for workload, dataset, figures in ("mlpf", "toy:clic", 31), ("jedinet", "toy", 12):
            report = write_report(program, Path(folder) / workload, workload, dataset)
            check(offline.new_page(), report, figures, "TOY DATA")
        check(offline.new_page(), write_comparison(program, Path(folder)), 7, "")
        offload, scaling = write_predictions(program, Path(folder))
        check(offline.new_page(), offload, 5, "prediction")
        check(offline.new_page(), scaling, 8, "prediction", labels=[])
        browser.close()


if __name__ == "__main__":
    main()
