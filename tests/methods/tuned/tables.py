"""A table that calls for every sort of tuned feature."""

import numpy as np
import pandas as pd
from scipy.special import expit

SHOPS = ["a | b", "a", "back\\slash", "it's", "north", "south"]


def deliveries(seed=0, rows=4000):
    """Lateness follows the hour, a shop's day, the gap between two sizes, and a product."""
    truth, random = np.random.default_rng(0), np.random.default_rng(seed + 1)
    shop, day, hour = (random.integers(0, most, rows) for most in (len(SHOPS), 50, 24))
    size, gap, load, heat = random.normal(size=(4, rows))
    odds = 2.5 * truth.normal(size=(len(SHOPS), 50))[shop, day] + 2 * (hour >= 17)
    odds += 2 * gap + 2 * load * heat
    return pd.DataFrame({
        "sent": pd.Timestamp("2020-02-25", tz="UTC") + pd.to_timedelta(24 * day + hour, unit="h"),
        "shop": pd.Series(np.array(SHOPS)[shop]).mask(random.random(rows) < 0.03),
        "width": 50 + 10 * size,
        "length": pd.Series(50 + 10 * size + gap).mask(random.random(rows) < 0.03),
        "load": load,
        "heat": heat,
        "late": random.random(rows) < expit(odds),
    })  # fmt: skip
