"""Raw plates of 1,536 wells against the same curves already normalised: python tests/benchmarks/plates.py [PLATES]

Each time is the best of three runs of `halfmax fit`, from files to files. It fails unless every way of giving the
plates, with its report, takes under twice as long as the normalised curves take with no report.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))
from raw_plates import by_hand, grids, simulated

RAW = "--controls", "DMSO,blank", "--qc", "qc.csv"
JOBS = {
    "normalised": ("normalised.csv", "--controls", "100,0"),
    "normalised, with a report": ("normalised.csv", "--controls", "100,0", "--report", "r.html"),
    "a long table": ("long.csv", *RAW),
    "a long table, with a report": ("long.csv", *RAW, "--report", "r.html"),
    "grids and a map, with a report": ("grids.csv", "--layout", "map.csv", *RAW, "--report", "r.html"),
    "a file a plate, with a report": ("plates", "--layout", "map.csv", *RAW, "--report", "r.html"),
}


def write(folder, plates):
    wells = simulated(plates, rows=32)
    wells.write_csv(folder / "long.csv")
    wells.drop("signal").write_csv(folder / "map.csv")
    by_hand(wells).write_csv(folder / "normalised.csv")
    (folder / "grids.csv").write_text(grids(wells))
    (folder / "plates").mkdir()
    for (name,), own in wells.partition_by("plate", as_dict=True).items():
        (folder / "plates" / f"{name}.csv").write_text(grids(own, title=""))


def seconds(folder, arguments):
    start = time.perf_counter()
    command = [Path(sys.executable).with_name("halfmax"), "fit", *arguments, "--out", "results.csv"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - start


def main(plates):
    with tempfile.TemporaryDirectory() as folder:
        write(Path(folder), plates)
        runs = [{job: seconds(folder, arguments) for job, arguments in JOBS.items()} for _ in range(3)]
    best = {job: min(run[job] for run in runs) for job in JOBS}
    for job, own in best.items():
        print(f"{job:32} {own:5.2f} s  {own / best['normalised']:4.2f} ×")
    return max(best.values()) >= 2 * best["normalised"]


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 100))
