"""A report's table of rules, or of a tree's leaves."""

from dataclasses import replace
from itertools import islice

from sqlnb.core.tally import Tally
from sqlnb.methods import method_of
from sqlnb.present.document import Grid
from sqlnb.present.numbers import percent
from sqlnb.present.report.privacy import LEAST_ROWS, RARE_CLASSES, Disclosure

MOST_RULES = 25


def rule_table(shown: Disclosure) -> Grid:
    """Those that cover the most rows, and that name nothing that is withheld."""
    snapshot = shown.card.snapshot
    tally = snapshot.tally
    method = method_of(snapshot)
    unweighted = Tally(tally.classes, tally.counts.assign(weight=tally.counts["n"]), tally.moments)
    sizes = [rule.weights.sum() for rule in method.rules(replace(snapshot, tally=unweighted))]
    by_size = sorted(zip(method.rules(snapshot), sizes), key=lambda pair: -pair[1])
    rows = (
        [
            rule.text,
            shown.classes.get(int(rule.weights.argmax()), RARE_CLASSES),
            int(size),
            percent(rule.weights.max() / rule.weights.sum()),
        ]
        for rule, size in by_size
        if size >= LEAST_ROWS and all(map(shown.allows, rule.tests))
    )
    return Grid(["if", "then", "rows", "confidence"], list(islice(rows, MOST_RULES)))
