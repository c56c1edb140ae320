"""Notices that change how to read a result. Those about columns are judged on a sample."""

import numpy as np
import pandas as pd

from sqlnb.core.scorecard import Scorecard
from sqlnb.evaluate.references import References
from sqlnb.evaluate.unfamiliar import unseen_share
from sqlnb.features.sample import Preview
from sqlnb.methods import method_of

NOTABLE_SHARE = 0.05
LEAST_ROWS_FOR_GIVEAWAY = 30
NEGLIGIBLE_LOSS = 0.001  # as a share of the baseline's
WORSE_THAN_NO_MODEL = "The probabilities are worse than no model's"


def worse_than_no_model(loss: float, baseline: float, margin: float, caveat: str) -> list[str]:
    """`margin` is what the way of testing would cost even a model that knows only the priors."""
    if loss <= baseline * (1 + NEGLIGIBLE_LOSS) + margin:
        return []
    losses = f"log loss {loss:.4g} against {baseline:.4g}"
    return [f"{WORSE_THAN_NO_MODEL} ({losses}). {caveat}".strip()]


def unknown_labels(labels: list[str], share: float) -> list[str]:
    if not labels:
        return []
    listed = ", ".join(f'"{label}"' for label in labels[:5])
    return [
        f"{share:.1%} of the rows have a label never seen in training ({listed}), and count as "
        "errors."
    ]


def exact_dates(card: Scorecard) -> list[str]:
    """For folds that were drawn at random, which share their dates with the training rows."""
    structure = card.structure
    dates = [column for column in structure.derived if column.formula in ("date", "date from")]
    amounts = method_of(card.snapshot).importance(card) if dates else {}
    notices = []
    for date in dates:
        own = sum(amounts[f.name] for f in structure.features if date.name in f.columns)
        if (share := own / (sum(amounts.values()) or 1)) >= NOTABLE_SHARE:
            key = f'"{date.sources[0]}"' if len(date.sources) == 1 else " with a column of dates"
            notices.append(
                f"The model leans on the exact {date.name} ({min(share, 1):.0%} of importance). "
                "Random folds test it on days that it has seen, which flatters the future. To "
                f"test it on later days, pass order_by={key}."
            )
    return notices


def giveaways(sample: Preview) -> list[str]:
    """Columns in whose order neighbouring rows nearly always have the same label."""
    labels, classes = pd.factorize(sample.labels)
    if len(labels) < LEAST_ROWS_FOR_GIVEAWAY or len(classes) < 2:
        return []
    by_chance = 1 - ((np.bincount(labels) / len(labels)) ** 2).sum()
    shuffled = np.random.default_rng(0).permutation(len(labels))  # so that ties fall at random
    notices = []
    for name, values in sample.readings.items():
        keys = sample.hashes[name] if values.dtype == object else values
        in_order = labels[shuffled[np.argsort(keys[shuffled])]]
        if (in_order[1:] != in_order[:-1]).mean() < 0.08 * by_chance:
            notices.append(
                f'"{name}" alone nearly gives away the label. Check that it is known before the '
                "outcome is; if not, leave it out with exclude."
            )
    return notices


def missing_share(sample: Preview) -> float:
    shares = list(sample.missing_shares.values())
    return float(np.mean(shares)) if shares else 0.0


def unseen_shares(sample: Preview, references: References) -> dict[str, float]:
    """For each column of categories, the share of rows with a value that training did not have."""
    shares = {}
    for column in references.structure.columns:
        reference = references.of(column.name)
        if reference and reference.feature.shape == "open" and reference.is_whole:
            share_of_values = unseen_share(column, reference, sample.readings[column.name])
            shares[column.name] = share_of_values * (1 - sample.missing_shares.get(column.name, 1))
    return shares


def gaps(sample: Preview, unseen: dict[str, float]) -> list[str]:
    """Columns that often have nothing to say about a row."""
    missing = sample.missing_shares
    notices = []
    for shares, what in ((unseen, "Values not seen in training"), (missing, "Missing values")):
        notable = sorted(
            (item for item in shares.items() if item[1] >= NOTABLE_SHARE), key=lambda item: -item[1]
        )
        if notable:
            listed = ", ".join(f'{share:.0%} of "{name}"' for name, share in notable[:5])
            more = f", and in {len(notable) - 5} more columns" if len(notable) > 5 else ""
            notices.append(f"{what}: {listed}{more}.")
    return notices
