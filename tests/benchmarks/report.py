"""What a report adds to a fit, its size, and how soon it opens: python tests/benchmarks/report.py [CURVES ...]"""

import shutil
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

import halfmax as hm

sys.path.insert(0, str(Path(__file__).parent.parent))
from screens import long_table

SORT = """() => {
    const start = performance.now();
    document.querySelector("#list thead .number button").click();
    document.body.offsetHeight;
    return performance.now() - start;
}"""


def processor_seconds(table, **options):
    start = time.process_time()
    hm.fit_table(table, **options)
    return time.process_time() - start


def main(counts):
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        path = Path(folder, "report.html")
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        processor_seconds(long_table(10), report=path)
        for count in counts:
            table = long_table(count)
            alone, both = processor_seconds(table), processor_seconds(table, report=path)
            start = time.perf_counter()
            page.goto(path.as_uri())
            page.locator("#name").wait_for()
            opening = time.perf_counter() - start
            print(
                f"{count:7,} curves: {both:5.1f} s of CPU, {both / alone:4.1f} × the table alone; "
                f"{path.stat().st_size / 1e6:4.1f} MB; opens in {opening:.2f} s; sorts in {page.evaluate(SORT):.0f} ms"
            )


if __name__ == "__main__":
    main(list(map(int, sys.argv[1:])) or [500, 10_000, 100_000])
