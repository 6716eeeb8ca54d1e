"""How often each model's fit and intervals agree with a SciPy multi-start: agreement.py [CURVES] [SEED] [MODEL ...]"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from referee import CASES, disagreements, simulate

if __name__ == "__main__":
    curves, seed = map(int, [*sys.argv[1:3], *(300, 1)[len(sys.argv[1:3]) :]])
    for name in sys.argv[3:] or CASES:
        wrong = disagreements(name, simulate(CASES[name], curves, seed))
        for curve, faults in wrong.items():
            print(f"  curve {curve}: {faults[0]}", file=sys.stderr)
        print(f"{name:27} {100 * (1 - len(wrong) / curves):5.1f}% of {curves}", flush=True)
