"""The explanation query. It reads the same terms as prediction, for two classes a row."""

from collections.abc import Sequence
from functools import partial
from numbers import Integral
from typing import Any

from sqlnb.core.decision import Decision
from sqlnb.core.scorecard import Scorecard
from sqlnb.core.subjects import reason
from sqlnb.count.scan import check_readable
from sqlnb.engine.templates import Sql, identifier, macros, minus, render
from sqlnb.errors import OptionError
from sqlnb.features.expressions import Expressions
from sqlnb.score.decide import Outcome
from sqlnb.score.explain_trees import path_values
from sqlnb.score.inline import Terms
from sqlnb.score.reasons import Reasons
from sqlnb.sources import Header, Source, in_duckdb

OUTPUTS = ("row", "prediction", "feature", "value", "evidence", "runner_up")


def explain(
    card: Scorecard,
    source: Source,
    top: int | None,
    decision: Decision,
    keep: str | Sequence[str] = (),
) -> Any:
    if top is not None and (not isinstance(top, Integral) or top < 1):
        raise OptionError(f"top must be a whole number, 1 or more, not {top!r}.")
    source = in_duckdb(source, "explain")
    if keep:
        source = source.typed()
    kept = _kept(source.header, [keep] if isinstance(keep, str) else keep)
    most = Sql(int(top)) if top else None
    read = Expressions(card.structure, source.header, "duckdb", strict=True, joins=source.joins)
    terms = Terms(read, [card])
    sql = explain_sql(Outcome(terms, terms.scores()), source.table_in_order(), most, decision, kept)
    check_readable(source, card.structure)
    return source.lazy(sql)


def explain_sql(
    outcome: Outcome, source: Sql, top: Sql | None, decision: Decision, keep: Sql | None = None
) -> Sql:
    """`keep` is the input columns that come first in the result, each followed by a comma."""
    terms = outcome.terms
    read = outcome.terms.read
    [card] = outcome.terms.cards
    keys = read.steps.define("readings", "keys", macros("score/reasons.sql").keys(keep or Sql("")))
    best = outcome.choice(card.snapshot, decision)
    second = outcome.next_best([best])
    is_reordered = read.steps.has_joins
    if card.link == "average":
        template = "score/explain_trees.sql"
        values = path_values(card, read)
    else:
        reasons = Reasons(terms, [best, second], partial(reason, card.structure))
        is_reordered |= bool(reasons.bags)
        pair = [outcome.sql.pick(choice, outcome.scores) for choice in (best, second)]
        template = "score/explain.sql"
        values = {
            "reasons": reasons,
            "prior": reasons.of_classes(card.intercepts),
            "log_odds": minus(*pair) if card.link == "one_vs_all" else None,
        }
    return render(
        template,
        **values,
        chain=read.steps.render(source, number_rows=True),
        last=read.steps.last,
        is_reordered=is_reordered,
        keys=keys,
        best=best,
        second=second,
        top=top or Sql("null"),
        scoring=terms.sql,
        classes=card.classes,
        label_type=card.structure.target.sql_type,
    )


def _kept(header: Header, names: Sequence[str]) -> Sql:
    found = dict.fromkeys(header.find(name, "to keep").name for name in names)
    if clashes := [name for name in found if name.lower() in OUTPUTS]:
        raise OptionError(
            f'An explanation has a column "{clashes[0]}" of its own, so the input\'s cannot be '
            "kept. Rename it."
        )
    return Sql("".join(f"{identifier(name)}, " for name in found))
