"""The terms that one column offers: the main ones, which stand for it, and further views of it."""

from dataclasses import replace
from typing import NamedTuple

from sqlnb.core.specs import Binned
from sqlnb.methods.tuned.evidence import Smoothing
from sqlnb.methods.tuned.rows import Term, View
from sqlnb.methods.tuned.views import Views
from sqlnb.methods.tuned.weights import Regression

PSEUDO_WEIGHTS = (0.3, 1.0, 4.0, 16.0)  # of which a column of categories takes the best
CURVES_FROM = 1000  # the rows at which a number's curve is trusted as much as its line
LEAST_WEIGHT = 0.02
# A row that is left out makes a useless term point away from its label, and a negative weight
# would read the label from that. A line or a flag has too few parameters for it to matter.
LEAST_SIGNED_WEIGHT = -3.0


class Offer(NamedTuple):
    gain: float  # the loss that the column saves alone
    terms: list[Term]


def main_terms(regression: Regression, view: View) -> Offer:
    """A number's line and curve, or else its categories with their best smoothing."""
    rows = regression.rows
    if isinstance(view.feature, Binned) and len(view.feature.cuts) > 1:
        line, curve = rows.terms(view, Smoothing(1.0, is_line=True), Smoothing(1.0, rows.spread))
        bend = rows.effective / (rows.effective + CURVES_FROM)
        terms = [
            replace(line, share=1 - bend, floor=LEAST_SIGNED_WEIGHT),
            replace(curve, share=bend),
        ]
        return Offer(max(regression.gain_alone(term.evidence) for term in terms), terms)
    is_flag = view.categories == 2 and view.tokens is None
    terms = rows.terms(view, *map(Smoothing, (1.0,) if is_flag else PSEUDO_WEIGHTS))
    gains = [regression.gain_alone(term.evidence) for term in terms]
    gain = max(gains)
    best = terms[gains.index(gain)]
    return Offer(
        gain, [replace(best, share=1, floor=LEAST_SIGNED_WEIGHT if is_flag else LEAST_WEIGHT)]
    )


def further_terms(views: Views) -> list[Term]:
    """Other smoothings; and for a number, sharp cuts and each value by itself."""
    rows = views.rows
    if len(views.values) <= 2 or views.is_fixed:
        return []
    if not views.is_number or views.is_code:
        return rows.terms(views.main, Smoothing(0.1), Smoothing(8.0))
    terms = rows.terms(views.main, *(Smoothing(1.0, times * rows.spread) for times in (0.3, 2.5)))
    terms += rows.terms(views["sharp"], Smoothing(1.0), Smoothing(0.1))
    if views.repeats:
        terms += rows.terms(views["whole"], Smoothing(1.0), Smoothing(8.0))
    return terms
