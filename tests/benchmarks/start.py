"""How long a first printed fit takes, beside an earlier commit's: python tests/benchmarks/start.py [COMMIT]

A first run starts from an empty cache, and a later one from the cache that it has left. Both are whole processes.
"""

import compileall
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).parents[2]
FIRST_RELEASE = "a0d7cd5"
FOLDERS = {"runtime": "halfmax", "derive": "halfmax/derive", "generated": "halfmax/generated"}
SCRIPT = "import halfmax as hm; print(hm.fit('4pl', [1, 2, 4, 8, 16, 32, 64], [9.1, 8.8, 7, 3, 1.1, 1, 1.2]))"
MOST_RATIOS = 1.05, 0.9  # to the first release's times, so that new features do not slow the start unseen
FIRST_RUNS, LATER_RUNS = 2, 5


def install(source, folder):
    for name, place in FOLDERS.items():
        shutil.copytree(source / name, folder / place)
    compileall.compile_dir(folder, quiet=1)


def seconds(folder):
    """Of a first run, and of the quickest later one."""
    with tempfile.TemporaryDirectory() as cache:
        times, environment = [], os.environ | {"HALFMAX_CACHE_DIR": cache}
        for _ in range(1 + LATER_RUNS):
            began = time.perf_counter()
            subprocess.run([sys.executable, "-c", SCRIPT], cwd=folder, env=environment, check=True, capture_output=True)
            times.append(time.perf_counter() - began)
    return times[0], min(times[1:])


def main(commit):
    with tempfile.TemporaryDirectory() as name:
        unpacked, then, now = (Path(name, own) for own in ("unpacked", "then", "now"))
        subprocess.run(["git", "archive", "--output", archive := Path(name, "old.tar"), commit], cwd=ROOT, check=True)
        shutil.unpack_archive(archive, unpacked)
        install(unpacked, then)
        install(ROOT, now)
        runs = [(seconds(then), seconds(now)) for _ in range(FIRST_RUNS)]
    passed = True
    for k, label in enumerate(("The first run", "A later run")):
        before, after = (min(run[version][k] for run in runs) for version in (0, 1))
        print(f"{label}: {after:.2f} s, and {before:.2f} s at {commit}: {after / before:.2f} times as long")
        passed &= after < MOST_RATIOS[k] * before
    return passed


if __name__ == "__main__":
    sys.exit(0 if main(sys.argv[1] if len(sys.argv) > 1 else FIRST_RELEASE) else "The start has slowed.")
