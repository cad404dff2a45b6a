"""Simulated samples for the tutorials and the examples. They describe nothing real."""

import numpy as np
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, StringVariable, Table

from orangecontrib.discern.algorithms.arrays import Array

from ..labels.coding import label_variable

# Mean, standard deviation, and loadings on a song's energy, cheerfulness and tension.
_SOUND = {
    "tempo": (118, 22, (0.8, 0.2, 0)),
    "loudness": (-12, 3, (0.8, 0, 0.2)),
    "onset rate": (3.5, 0.8, (0.7, 0, 0)),
    "beat strength": (50, 12, (0.6, 0.3, 0)),
    "brightness": (2100, 400, (0.3, 0.6, 0)),
    "major chords": (55, 12, (0, 0.85, -0.1)),
    "mean pitch": (260, 45, (0, 0.6, 0.2)),
    "dissonance": (30, 8, (0.1, -0.4, 0.7)),
    "distortion": (25, 7, (0.4, -0.3, 0.5)),
    "dynamic range": (14, 3, (-0.2, 0, 0.7)),
    "reverb": (1.4, 0.3, (-0.5, 0, 0)),
    "pauses": (8, 2, (-0.6, -0.2, 0)),
    "duration": (215, 40, (0, 0, 0)),
    "stereo width": (60, 10, (0, 0, 0)),
    "intro length": (14, 4, (0, 0, 0)),
    "fade-out length": (7, 2, (0, 0, 0)),
}
# Loadings on the same three traits, and the threshold.
_MOODS = {
    "happy": ((0.4, 0.9, -0.1), 0.45),
    "excited": ((0.9, 0.3, 0.2), 0.55),
    "calm": ((-0.8, 0.2, -0.5), 0.4),
    "sad": ((-0.5, -0.85, 0), 0.55),
    "angry": ((0.6, -0.6, 0.5), 0.7),
    "tense": ((0.1, -0.3, 0.9), 0.6),
}
# The median of each amount.
_AMOUNTS = {
    "minutes": 35, "steps": 7, "sugar (g)": 10, "fat (g)": 18, "protein (g)": 16,
    "vegetables (g)": 110, "chilli (g)": 2, "cost": 4, "servings": 4,
}  # fmt: skip
# Weights of the standardised amounts, and the threshold.
_TAGS = {
    "quick": ({"minutes": -0.8, "steps": -0.4, "oven": -0.3}, 0.4),
    "healthy": ({"vegetables (g)": 0.6, "fat (g)": -0.6, "sugar (g)": -0.4}, 0.4),
    "dessert": ({"sugar (g)": 0.8, "protein (g)": -0.3, "chilli (g)": -0.2}, 0.8),
    "spicy": ({"chilli (g)": 1.0}, 0.6),
    "for kids": ({"sugar (g)": 0.5, "chilli (g)": -0.6, "steps": -0.3}, 0.5),
}
# Centre and width in nm, and height, of the absorption bands of every oil.
_BANDS = np.array(
    [(1210, 30, 0.35), (1410, 40, 0.25), (1725, 22, 0.9), (1765, 18, 0.6), (1900, 45, 0.15),
     (2145, 20, 0.2)]
)  # fmt: skip


def songs(seed: int = 0) -> tuple[Table, Table]:
    """Return 400 training and 200 test songs, whose six moods stem from three hidden traits.

    The last four features are noise.
    """
    rng = np.random.default_rng(seed)
    traits = rng.normal(size=(600, 3))
    means, deviations, loadings = map(np.array, zip(*_SOUND.values(), strict=True))
    noise = rng.normal(size=(600, len(_SOUND))) * np.sqrt(1 - (loadings**2).sum(axis=1))
    X = (means + deviations * (traits @ loadings.T + noise)).round(2)
    weights, thresholds = map(np.array, zip(*_MOODS.values(), strict=True))
    Y = traits @ weights.T + rng.normal(scale=0.3, size=(600, len(_MOODS))) > thresholds
    domain = Domain(list(map(ContinuousVariable, _SOUND)), list(map(label_variable, _MOODS)))
    return (
        _named("simulated-songs-train", domain, X[:400], Y[:400]),
        _named("simulated-songs-test", domain, X[400:], Y[400:]),
    )


def recipes(seed: int = 0) -> tuple[Table, Table]:
    """Return 300 recipes with a text column of tags, and 30 new ones without it."""
    rng = np.random.default_rng(seed)
    standard = {name: rng.normal(size=330) for name in (*_AMOUNTS, "oven")}
    for name, source, r in (("steps", "minutes", 0.6), ("vegetables (g)", "sugar (g)", -0.5)):
        standard[name] = r * standard[source] + np.sqrt(1 - r**2) * standard[name]
    amounts = [
        (median * np.exp(0.45 * standard[name])).round(0 if median > 3 else 1)
        for name, median in _AMOUNTS.items()
    ]
    X = np.column_stack([*amounts, standard["oven"] > 0, rng.integers(4, size=330)])
    tagged = [
        sum(weight * standard[name] for name, weight in weights.items())
        + rng.normal(scale=0.25, size=330)
        > threshold
        for weights, threshold in _TAGS.values()
    ]
    tags = ["; ".join(np.array(list(_TAGS))[row]) for row in np.transpose(tagged)]
    metas = np.array([(f"Recipe {i + 1}", text) for i, text in enumerate(tags)], dtype=object)
    features = [
        *map(ContinuousVariable, _AMOUNTS),
        DiscreteVariable("oven", ("no", "yes")),
        DiscreteVariable("season", ("autumn", "spring", "summer", "winter")),
    ]
    texts = [StringVariable("name"), StringVariable("tags")]
    return (
        _named("simulated-recipes", Domain(features, None, texts), X[:300], None, metas[:300]),
        _named(
            "simulated-recipes-new",
            Domain(features, None, texts[:1]),
            X[300:],
            None,
            metas[300:, :1],
        ),
    )


def oils(seed: int = 0, scans: int = 1) -> Table:
    """Return 160 spectra of 300 wavelengths, 40 for each of four oils, each so many times.

    Seed oils differ plainly from olive oils, near 1165, 1660 and 2145 nm. Blended olive oil
    differs from pure olive oil only in one faint band at 1540 nm.
    """
    rng = np.random.default_rng(seed)
    wavelengths = np.arange(1100, 2300, 4)
    kinds = ("Blended olive", "Olive", "Rapeseed", "Sunflower")
    y = np.repeat(np.arange(4), 40)

    def band(centre: float, width: float) -> Array:
        return np.exp(-0.5 * ((wavelengths - centre) / width) ** 2)

    def amount(means: tuple[float, ...], deviation: float) -> Array:
        return rng.normal(np.array(means)[y], deviation)[:, np.newaxis]

    X = sum(amount((height,) * 4, 0.02 * height) * band(c, w) for c, w, height in _BANDS)
    X += amount((0, 0, 0.11, 0.16), 0.008) * (band(1165, 25) + band(2145, 35))
    X += amount((0, 0, 0.14, 0.07), 0.008) * band(1660, 25)
    X += amount((0.035, 0.01, 0.01, 0.01), 0.005) * band(1540, 9)
    X += amount((0.2,) * 4, 0.008) + amount((0.1,) * 4, 0.005) * (wavelengths - 1100) / 1200
    X, y = X.repeat(scans, axis=0), y.repeat(scans)
    X += rng.normal(scale=0.001, size=X.shape)
    domain = Domain(
        [ContinuousVariable(str(w)) for w in wavelengths], DiscreteVariable("oil", kinds)
    )
    return _named("simulated-oils", domain, X.round(4), y)


def oil_batches() -> tuple[Table, Table]:
    """Return 40 genuine olive oils, and a new day's batch of 8 bottles, each scanned twice.

    All the bottles are sold as olive oil, but the fourth is blended and the seventh is rapeseed.
    """
    genuine, others = oils()[40:80], oils(seed=1, scans=2)
    scans = others.X.reshape(160, 2, -1)[[40, 41, 42, 0, 43, 44, 80, 45]].reshape(16, -1)
    metas = np.array([(f"Bottle {i // 2 + 1}", "Olive") for i in range(16)], dtype=object)
    wavelengths, claim = (
        genuine.domain.attributes,
        [StringVariable("sample"), StringVariable("sold as")],
    )
    return (
        _named(
            "simulated-genuine-oil",
            Domain(wavelengths, DiscreteVariable("oil", ["Olive"])),
            genuine.X,
            np.zeros(40),
        ),
        _named("simulated-oil-batch", Domain(wavelengths, None, claim), scans, None, metas),
    )


def _named(name: str, domain: Domain, *arrays: Array | None) -> Table:
    table = Table.from_numpy(domain, *(None if a is None else a.copy() for a in arrays))
    table.name = name
    return table
