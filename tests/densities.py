"""Each likelihood written by hand, in mpmath, with the parameters that its declaration has."""

from notation import mp

# The SD of a reading of weight 1, and the scale on which it is normal.
NORMAL = {
    "constant": (lambda mu, sd: sd, mp.mpf),
    "proportional": (lambda mu, cv: cv * mu, mp.mpf),
    "combined": (lambda mu, sd, cv: mp.hypot(sd, cv * mu), mp.mpf),
    "lognormal": (lambda mu, log_sd: log_sd, mp.log),
}


def student(y, w, mu, scale):
    size = scale / mp.sqrt(w)
    return mp.log(mp.gamma(2.5) / mp.sqrt(4 * mp.pi) / size * (1 + ((y - mu) / size) ** 2 / 4) ** -2.5)


def binomial(k, n, mu):
    return mp.log(mp.binomial(n, k) * mu**k * (1 - mu) ** (n - k))


def beta_binomial(k, n, mu, cv):
    a, b = mu / cv**2, (1 - mu) / cv**2
    return mp.log(mp.binomial(n, k) * mp.beta(a + k, b + n - k) / mp.beta(a, b))


def poisson(k, _, mu):
    return mp.log(mp.exp(-mu) * mu**k / mp.factorial(k))


def negative_binomial(k, _, mu, cv):
    size = 1 / cv**2
    return mp.log(mp.binomial(k + size - 1, k) * (mu / (size + mu)) ** k * (size / (size + mu)) ** size)


COUNTS = {
    "binomial": binomial,
    "beta-binomial": beta_binomial,
    "poisson": poisson,
    "negative-binomial": negative_binomial,
}


def distance(name, y, w, mu, *own):
    """Of a reading from its mean, in SDs."""
    sd, scale = NORMAL[name]
    return (scale(y) - scale(mu)) * mp.sqrt(w) / sd(mu, *own)


def log_density(name, y, w, mu, *own, side=0):
    """With every constant. A count is given as one, and then w is its trials. With a side, y is a limit."""
    y, w, mu, *own = map(mp.mpf, (y, w, mu, *own))
    if name not in NORMAL:
        return {**COUNTS, "robust": student}[name](y, w, mu, *own)
    z = distance(name, y, w, mu, *own)
    if side:
        return mp.log(mp.ncdf(-side * z))
    return mp.log(mp.npdf(z) * mp.sqrt(w) / NORMAL[name][0](mu, *own) / (y if name == "lognormal" else 1))
