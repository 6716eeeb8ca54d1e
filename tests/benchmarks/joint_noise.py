"""Coverage of a joint fit's default 95% intervals under a 15% CV: python tests/benchmarks/joint_noise.py [REPLICATES]

Each replicate is a new study, fitted with no start. The figure for a subject's own parameter is over four subjects.
"""

import sys

import numpy as np

import halfmax as hm

CV, DOSE, SHARED = 0.15, 100.0, {"E0": 10.0, "Emax": 60.0, "EC50": 2.0}
# The subjects, and the times at which each has its concentration and its effect measured.
DESIGNS = {"rich": (12, [0.5, 1, 2, 4, 6, 8, 12, 24]), "sparse": (24, [1, 8, 24])}
# The noise that is drawn, and the one that is fitted.
NOISES = [("proportional", "proportional"), ("lognormal", "lognormal"), ("proportional", "constant")]


def covered(subjects, times, drawn, fitted, random):
    own = {"V": random.lognormal(np.log(10), 0.3, subjects), "ke": random.lognormal(np.log(0.15), 0.3, subjects)}
    level = DOSE / own["V"][:, None] * np.exp(-own["ke"][:, None] * times)
    mean = np.array([level, SHARED["E0"] + SHARED["Emax"] * level / (SHARED["EC50"] + level)])
    error = CV * random.standard_normal(mean.shape)
    y = mean * (np.exp(error) if drawn == "lognormal" else 1 + error)
    stream, subject, time = np.indices(y.shape).reshape(3, -1)
    table = {"subject": subject, "stream": np.array(["C", "Y"])[stream], "time": np.array(times)[time], "y": y.ravel()}
    fit = hm.fit_joint("bolus-emax", table | {"dose": np.full(y.size, DOSE)}, noise=fitted, threads=1)

    def holds(name, truth, subject=None):
        """An interval holds the truth if the profile there is under the cutoff, which spares finding its ends."""
        return fit.profile(name, [truth], subject).statistic[0] <= fit._surface.cutoff(0.95)

    shares = [np.mean([holds(name, values[s], s) for s in range(4)]) for name, values in own.items()]
    return shares + [holds(*pair) for pair in SHARED.items()]


if __name__ == "__main__":
    replicates = int(sys.argv[1]) if sys.argv[1:] else 600
    print(f"{'':40}" + "".join(f"{name:>8}" for name in ("V", "ke", *SHARED)))
    for noises in NOISES:
        for name, design in DESIGNS.items():
            random = np.random.default_rng(0)
            shares = np.mean([covered(*design, *noises, random) for _ in range(replicates)], axis=0)
            print(f"{name + ', ' + ' as '.join(noises):40}" + "".join(f"{own:8.1%}" for own in shares), flush=True)
