"""Fits of differential equations, against SciPy and against closed forms."""

import pickle

import numpy as np
import pytest
from dynamics_reference import solve, study, table
from scipy import optimize, stats

import halfmax as hm
from halfmax import derive

TIMES = [0.25, 0.5, 1, 2, 3, 4, 6, 8, 12, 18, 24, 36]
ORAL = {"streams": {"C": "central/V"}, "states": {"depot": "-ka*depot", "central": "ka*depot - CL/V*central"}}
AT, DOSE = {"CL": 2.0, "V": 10.0, "ka": 1.0}, [{"amt": 100}]
CLOSED = "100*ka/(V*ka - CL)*(exp(-CL/V*x) - exp(-ka*x))"


@pytest.fixture(scope="module")
def rows():
    return study(ORAL, AT, DOSE, TIMES)


@pytest.fixture(scope="module")
def fit(rows):
    return hm.fit_joint("oral-1cpt", table(rows))


@pytest.fixture(scope="module")
def curve(rows):
    return hm.fit(hm.Model(CLOSED, positive=list(AT), ordered=["CL/V", "ka"]), TIMES, [row["y"] for row in rows[1:]])


def ends(interval):
    return np.ravel([interval.estimate, interval.lower, interval.upper])


@pytest.mark.parametrize(
    ("name", "options", "closed"),
    [
        ("ka", {}, "ka"),
        ("AUC", {}, "100/CL"),
        ("AUC", {"doses": {"amt": 30, "ii": 8, "ss": 1}}, "30/CL"),
        ("AUC", {"doses": {"amt": 30, "cmt": "central"}, "between": (0, 5)}, "30/CL*(1 - exp(-5*CL/V))"),
        ("half-life", {}, "log(2)*V/CL"),
        ("Cmax", {}, "100/V*exp(-CL/(V*ka - CL)*log(V*ka/CL))"),
        ("Cmax", {"doses": {"amt": 30, "rate": 10, "cmt": 2}}, "10/CL*(1 - exp(-3*CL/V))"),
        ("Cmax", {"doses": {"amt": 30, "cmt": 2, "ii": 4, "addl": 1}}, "30/V*(1 + exp(-4*CL/V))"),
    ],
)
def test_intervals_are_those_of_the_closed_form(fit, curve, name, options, closed):
    np.testing.assert_allclose(ends(fit.interval(name, **options)), ends(curve.interval(closed)), rtol=2e-4)


def test_a_band_for_a_new_regimen(fit, curve):
    trough = "30*ka/(V*ka - CL)*(1/(exp(8*CL/V) - 1) - 1/(exp(8*ka) - 1))"
    regimen = {"amt": 30, "ii": 8, "ss": 1}
    np.testing.assert_allclose(ends(fit.band(8, doses=regimen)), ends(curve.interval(trough)), rtol=2e-4)
    assert fit.predict(8, doses=regimen)[0] == pytest.approx(curve.interval(trough).estimate, rel=1e-5)


def test_a_profile_is_exact_far_above_the_threshold(fit, curve):
    values = [0.25, 0.4, 4, 20]
    np.testing.assert_allclose(fit.profile("ka", values).sse, curve.profile("ka", values).sse, rtol=1e-7)


def test_the_observed_information_has_the_residuals_term(fit, curve):
    order = [curve.model.index(name) for name in fit.free]
    np.testing.assert_allclose(
        fit.observed_information_blocks[0], curve.observed_information[np.ix_(order, order)], rtol=1e-4
    )


def test_a_pickle_keeps_the_doses(fit):
    assert pickle.loads(pickle.dumps(fit)).predict(TIMES) == pytest.approx(fit.predict(TIMES))


def test_a_turnover_fit_and_an_end_against_scipy():
    declared = {
        "streams": {"C": "A/V", "Y": "R"},
        "states": {"A": "-CL*C", "R": "kout*(E0*(1 + Smax*C/(EC50 + C)) - R)"},
    }
    declared["initial"], truth = {"R": "E0"}, {"CL": 2, "V": 10, "E0": 20, "kout": 0.3, "Smax": 3, "EC50": 2}
    doses, sigma = [{"amt": 100, "rate": 80}, {"time": 15, "amt": 20}], {"C": 0.1, "Y": 1.0}
    rows = study(declared, truth, doses, TIMES)
    fit = hm.fit_joint("iv-1cpt+indirect-3", table(rows), sigma=sigma)

    def least(**held):
        names = [name for name in truth if name not in held]

        def residuals(logs):
            mean = solve(declared, dict(zip(names, np.exp(logs), strict=True)) | held, doses, TIMES, 1e-10)
            return np.concatenate([([r["y"] for r in rows if r["stream"] == s] - mean[s]) / sigma[s] for s in sigma])

        return 2 * optimize.least_squares(residuals, np.log([truth[name] for name in names]), diff_step=1e-6).cost

    assert sum(fit.sse[name] / sigma[name] ** 2 for name in sigma) == pytest.approx(best := least(), abs=1e-4)
    assert least(EC50=fit.interval("EC50").upper) - best == pytest.approx(stats.chi2.ppf(0.95, 1), abs=5e-3)


def test_flip_flop_is_listed_unless_the_doses_tell_it_apart(rows):
    model = hm.JointModel(**ORAL, positive=list(AT))
    fit = hm.fit_joint(model, table(rows))
    (other,) = fit.equivalent[0]
    assert fit.params["ka"] > other["ka"] == pytest.approx(fit.params["CL"] / fit.params["V"])
    assert solve(ORAL, other, DOSE, TIMES)["C"] == pytest.approx(fit.predict(TIMES)[0])
    slow, both = AT | {"ka": 0.08}, [*DOSE, {"time": 10, "amt": 50, "cmt": 2}]
    told = hm.fit_joint(model, table(study(ORAL, slow, both, TIMES)))
    assert told.params["ka"] == pytest.approx(0.08, rel=0.2) and not told.equivalent[0]


def test_two_routes_free_a_ready_made_model_of_its_order():
    slow, both = AT | {"ka": 0.08}, [*DOSE, {"time": 10, "amt": 50, "cmt": 2}]
    fit = hm.fit_joint("oral-1cpt", table(study(ORAL, slow, both, TIMES)))
    assert fit.params["ka"] == pytest.approx(0.08, rel=0.2)
    assert fit.interval("half-life").estimate == pytest.approx(np.log(2) / fit.params["ka"])


def test_equations_in_tables_and_groups():
    time = np.tile(np.arange(8.0), 2)
    y = 9 * np.exp(-np.repeat([0.2, 0.5], 8) * time) + 0.05 * np.cos(9 * time)
    given, text = {"curve": ["a"] * 8 + ["b"] * 8, "time": time, "y": y}, "y = A; A' = -k*A; A(0) = A0"
    closed = hm.fit_groups("A0*exp(-k*x)", given, "A0", dose="time")
    assert ends(hm.fit_groups(text, given, "A0").interval("k")) == pytest.approx(ends(closed.interval("k")), rel=1e-4)
    assert hm.fit_table(given, model=text)["k"].to_list() == pytest.approx([0.2, 0.5], rel=0.03)


@pytest.mark.parametrize("name", ["oral-2cpt", "oral-3cpt", "iv-3cpt"])
def test_every_symmetry_of_several_compartments_keeps_the_curve(name):
    model = hm.JointModel(name)
    declaration = derive.JointAlgebra(model).declaration
    declared = {"streams": declaration.streams, "states": declaration.states}
    at = {"CL": 2, "V": 10, "Q": 6, "V2": 20, "Q3": 1, "V3": 50, "ka": 2.5}
    at, generators = {own: at[own] for own in model.parameters}, model.spec.symmetries.generators
    assert sum(not own.relabels for own in generators) >= name.startswith("oral")
    for image in (dict(zip(at, own.image(*at.values()), strict=True)) for own in generators):
        assert image != at
        np.testing.assert_allclose(*(solve(declared, own, DOSE, TIMES[:6])["C"] for own in (at, image)), rtol=1e-7)


def test_the_half_life_of_three_compartments_is_the_slowest_eigenvalues():
    at = {"CL": 5, "V": 10, "Q": 20, "V2": 20, "Q3": 3, "V3": 50}
    declaration = derive.JointAlgebra("iv-3cpt").declaration
    rows = study(
        {"streams": declaration.streams, "states": declaration.states}, at, DOSE, np.geomspace(0.05, 90, 30), 1e-4
    )
    fit = hm.fit_joint("iv-3cpt", table(rows))
    cl, v, q, v2, q3, v3 = (fit.params[name][0] for name in at)
    rates = np.linalg.eigvals([[-(cl + q + q3) / v, q / v2, q3 / v3], [q / v, -q / v2, 0], [q3 / v, 0, -q3 / v3]])
    estimate, lower, upper = ends(fit.interval("half-life"))
    assert lower < estimate == pytest.approx(-np.log(2) / rates.max()) and estimate < upper


def test_a_lag_is_found_without_a_start():
    rows = study(ORAL | {"lag": {"depot": "Tlag"}}, AT | {"Tlag": 1.6}, DOSE, TIMES, 0.01)
    fit = hm.fit_joint(hm.JointModel("oral-1cpt", lag={"depot": "Tlag"}), table(rows))
    assert fit.params["Tlag"] == pytest.approx(1.6, rel=0.03)


@pytest.mark.parametrize("as_curve", [False, True])
def test_where_the_equations_fail_an_end_is_unresolved(as_curve):
    """B blows up at time 1/k, long before the data could say anything against so large a k."""
    x, text = np.arange(1.0, 9), "y = A + 1e-30*B; dA/dt = -k*A; dB/dt = k*B^2; A(0) = A0; B(0) = 1"
    y = 5 * np.exp(-0.11 * x) + 0.4 * (-1) ** x
    if as_curve:
        found = hm.fit(hm.Model(text, positive=["k"]), x, y).interval("k")
    else:
        found = hm.fit_joint(hm.JointModel(text, positive=["k"]), {"time": x, "y": y}).interval("k")
    closed = hm.fit(hm.Model("A0*exp(-k*x)", positive=["k"]), x, y).interval("k")
    assert closed.upper > 1 / 8 and found.lower == pytest.approx(closed.lower, rel=1e-4)
    assert np.isnan(found.upper) and found.upper_kind == "unresolved"


@pytest.mark.parametrize("noise", ["constant", "lognormal"])
def test_a_batch_of_curves_is_that_of_the_closed_form(noise):
    x, names = np.linspace(0, 20, 15), ["r", "K", "N0"]
    y = 10 / (1 + 49 * np.exp(-0.5 * x)) * np.exp(0.05 * np.random.default_rng(0).normal(size=(40, 15)))
    growth = hm.Model("N", states={"N": "r*N*(1 - N/K)"}, initial={"N": "N0"}, positive=names)
    ours, closed = (hm.fit(own, x, y, noise=noise) for own in (growth, hm.Model("K/(1 + (K/N0 - 1)*exp(-r*x))", names)))
    for name in names:
        np.testing.assert_allclose(ends(ours.interval(name)), ends(closed.interval(name)), rtol=1e-4)
    order = [closed.model.index(name) for name in growth.parameters]
    np.testing.assert_allclose(ours.observed_information, closed.observed_information[:, order][..., order], rtol=2e-3)


def test_a_simulation_covers(rows):
    found = hm.simulate_joint(
        hm.JointModel("oral-1cpt", per_subject=[]), table(rows), AT, 0.15, replicates=600
    ).to_frame()
    assert found.filter(method="joint")["coverage"].is_between(0.92, 0.98).all()


def test_an_area_with_no_end_is_refused():
    fit = hm.fit_joint("oral-1cpt+direct", "examples/oral_pkpd.csv")
    with pytest.raises(hm.InputError, match="does not return to 0"):
        fit.interval("AUC", stream="Y")
    with pytest.raises(hm.InputError, match="no one half-life"):
        fit.interval("half-life", stream="Y")
    with pytest.raises(hm.InputError, match="not for how long"):
        fit.predict(3, "C", doses={"amt": 1, "ii": 12})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("C = A; dA/dt = -k*A; B(0) = 1", "Unknown state 'B'"),
        ("C = k; dA/dt = -k*A", "No formula uses a state"),
        ("C = A; dA/dt = -k*A; dB/dt = q*A", "q has no effect"),
        ("C = A; dA/dt = -k*A*t", "For time write time"),
        ("C = A; dA/dt = step(time - 2) - k*A", "step"),
        ("C = A; dA/dt = -k*A; lag(A) = A", "depends on time or on a state"),
        ("A = 2*k; dA/dt = -k*A", "A is a state"),
        ("C = A; dA/dt = -k*A; A' = -A", "State each thing once"),
        ("C = A0; " + "; ".join(f"A{k}' = -k*A{k}" for k in range(21)), "the limit is 20"),
    ],
)
def test_a_mistake_in_the_equations_is_named(text, message):
    with pytest.raises(hm.InputError, match=message):
        hm.JointModel(text)


def test_hand_algebra_for_sensitivities():
    right = "ka*S_depot_Km - Vmax*Km*V*S_central_Km/(Km*V + central)^2 + Vmax*V*central/(Km*V + central)^2"
    assert derive.check("oral-mm", "sensitivity", "central", "Km", right).outcome == "proved"
    assert "the states move" in derive.check("iv-1cpt", "sensitivity", "central", "CL", "-central/V").slip
    assert derive.check("iv-1cpt", "information", "CL", "CL", "sum(w_C*S_central_CL^2)/(V*sigma_C)^2")
    growth = hm.Model("y = N; N' = r*N; N(0) = N0")
    assert derive.check(growth, "observed_information", "r", "r", "sum(S_N_r^2 - (y - N)*S_N_r_r)")
    assert "dS_N_r/dt = N + S_N_r*r" in str(derive.Algebra(growth))


@pytest.mark.parametrize(("unit", "shown"), [(1000, 1), (1, 1000)])
def test_typed_constants_and_changes_of_units_do_not_lose_the_optimum(unit, shown):
    on = 500 / unit
    declared = {
        "streams": {"free": f"{shown}*drug/V", "total": f"{shown}*(target + bound)"},
        "states": {
            "drug": f"-CL/V*drug - {on}*drug*target + {on}*Kd*bound*V",
            "target": f"kdeg*(R0 - target) - {on}*drug/V*target + {on}*Kd*bound",
            "bound": f"{on}*drug/V*target - ({on}*Kd + kint)*bound",
        },
        "initial": {"target": "R0"},
    }
    truth = {"CL": 0.2, "V": 3.0, "Kd": 0.5 * unit, "kdeg": 0.3, "R0": 2.0 * unit, "kint": 0.05}
    rows = study(declared, truth, [{"amt": 100 * unit}], [0.25, 1, 2, 4, 7, 10, 14, 21, 28, 35, 42, 56], noise=1e-3)
    found = hm.fit_joint(hm.JointModel(**declared, positive=list(truth)), table(rows))
    assert found.params == pytest.approx(truth, rel=0.03)


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_a_curves_typed_initial_value_sets_the_scale_of_its_search(unit):
    declared = {"streams": {"C": "A/V"}, "states": {"A": "-Vmax*A/(V*Km + A)"}}
    y = solve(declared, {"V": 10.0, "Vmax": 4.0, "Km": 3.0}, DOSE, TIMES, 1e-9)["C"]
    model = hm.Model("A/V", states=declared["states"], initial={"A": f"{100 * unit}"}, positive=["V", "Vmax", "Km"])
    assert hm.fit(model, TIMES, unit * y).params == pytest.approx({"V": 10, "Vmax": 4 * unit, "Km": 3 * unit}, 1e-3, 0)


def sparse_study(seed):
    """Most subjects are first sampled after absorption, which may then have been either very fast or slow."""
    random, rows = np.random.default_rng(seed), []
    for subject in range(24):
        clearance, volume, ka = np.array([0.13, 8, 0.6]) * np.exp(0.3 * random.normal(size=3))
        time = np.array([1, 3, 6, 12, 24, 48, 96] if subject < 4 else [24, 36, 48, 72, 96, 120])
        y = bateman(time, clearance, volume, ka) + 0.8 * random.normal(size=time.size)
        rows.append((np.full(time.size, subject), time, y, np.full(time.size, 100)))
    return dict(zip(("subject", "time", "y", "dose"), np.hstack(rows), strict=True))


def bateman(time, clearance, volume, ka):
    return 100 * ka / (volume * ka - clearance) * (np.exp(-clearance / volume * time) - np.exp(-ka * time))


def least_sse_on_a_grid(time, y, volume):
    k = np.geomspace(3e-3, 0.3, 2000)[:, None, None]
    ka = k * (1 + np.geomspace(1e-4, 1e4, 300)[:, None])
    return ((bateman(time, k * volume, volume, ka) - y) ** 2).sum(-1).min()


@pytest.mark.parametrize("seed", [2, 6])
def test_each_of_many_subjects_has_its_whole_interval(seed):
    data = sparse_study(seed)
    fit = hm.fit_joint("oral-1cpt", data, sigma={"C": 0.8})
    lower = fit.interval("V").lower
    for subject in range(4, 24):
        time, y = (data[name][data["subject"] == subject] for name in ("time", "y"))
        best = ((fit.predict(time)[subject] - y) ** 2).sum()
        rise = (least_sse_on_a_grid(time, y, lower[subject]) - best) / 0.8**2
        assert rise == pytest.approx(stats.chi2.ppf(0.95, 1), abs=0.02)


@pytest.mark.parametrize(
    ("text", "name", "dimension", "factor"),
    [
        ("C = 1000*A/V; A' = -k*A", "V", (0, -1, 1), 1000),
        ("C = A/V; G' = -0.7*G; A' = 0.7*G - k*A", "V", (0, -1, 1), 1),
        ("C = A/V; A' = -0.693/half*A", "half", (1, 0, 0), 0.693),
        ("C = A/V; A' = -Vmax*C/(5 + C)", "Vmax", (-1, 0, 1), 1),
        ("C = A/15; A' = -CL/15*A", "CL", (-1, -1, 1), 1),
    ],
)
def test_a_typed_number_has_units_or_passes_on_its_size(text, name, dimension, factor):
    model = hm.JointModel(text)
    k = model.parameters.index(name)
    assert (model.spec.parameters[k].dimension, model.spec.dynamics.factors[k]) == (dimension, factor)


def test_an_undosed_subject_does_not_give_an_endless_area_an_end():
    declared = {"streams": {"C": "central/V", "U": "urine"}, "states": {"central": "-k*central", "urine": "k*central"}}
    rows = [
        row
        for subject, amount in enumerate((100, 0))
        for row in study(declared, {"k": 0.2, "V": 10.0}, [{"amt": amount}], TIMES, subject=subject)
    ]
    found = hm.fit_joint(hm.JointModel(**declared, positive=["k", "V"]), table(rows))
    assert found.interval("AUC").estimate == pytest.approx([50, 0], rel=0.05)
    with pytest.raises(hm.InputError, match="does not return to 0"):
        found.interval("AUC", stream="U")
