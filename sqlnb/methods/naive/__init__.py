"""Textbook Naive Bayes, with the cuts and rules that may be learned for it."""

from sqlnb.core.options import ColumnUse, Options
from sqlnb.core.scorecard import Scorecard
from sqlnb.core.snapshot import Snapshot
from sqlnb.core.specs import Bag, Numeric, Rule
from sqlnb.core.structure import Structure
from sqlnb.count.scan import Counted
from sqlnb.engine.templates import Sql
from sqlnb.errors import OptionError
from sqlnb.methods.naive import leave_one_out
from sqlnb.methods.naive.cuts import learn_cuts
from sqlnb.methods.naive.estimate import estimate, estimate_sql
from sqlnb.methods.naive.folds import estimate_together, features_are_independent
from sqlnb.methods.naive.information import contingency_tables, mutual_information
from sqlnb.methods.naive.rules import add_rules
from sqlnb.methods.protocol import Chosen, CountsInSql, Method, RuleCover
from sqlnb.sources import RelationSource, Source

SUPERVISED_BINS = ("tree", "mdl")
TREE_OPTIONS = ("criterion", "max_depth", "min_samples_leaf")
MINING_OPTIONS = ("min_support", "min_confidence", "max_conditions")


class NaiveBayes(Method):
    title = "Naive Bayes"
    options = (
        *("alpha", "variance_floor", "feature_weights", "dictionary", "unseen", "one_vs_all"),
        *(
            "tokens",
            "ngrams",
            "min_count",
            "complement",
            "bins",
            "rules",
            *TREE_OPTIONS,
            *MINING_OPTIONS,
        ),
    )
    caveat = 'Textbook Naive Bayes counts related columns twice: try method="tuned".'

    def check(self, options: Options) -> None:
        if options.bins != "tree":
            _refuse_without('bins="tree"', TREE_OPTIONS, options)
        if options.rules is not True:
            _refuse_without("rules=True", MINING_OPTIONS, options)

    def column_use(self, options: Options) -> ColumnUse:
        return ColumnUse()

    def uses_labels(self, options: Options) -> bool:
        return options.bins in SUPERVISED_BINS or options.rules is True

    def choose_structure(self, source: Source, surveyed: Structure, options: Options) -> Chosen:
        if options.bins not in SUPERVISED_BINS and not options.rules:
            return Chosen(surveyed)
        structure = surveyed
        if options.bins in SUPERVISED_BINS:
            structure = learn_cuts(source, structure, options)
        if options.rules:
            structure = add_rules(source, structure, options)
        return Chosen(structure.with_features(structure.features))

    def estimate(self, snapshot: Snapshot) -> Scorecard:
        return estimate(snapshot)

    def estimate_folds(self, whole: Snapshot, counted: Counted) -> list[Scorecard]:
        if features_are_independent(whole.settings):
            return estimate_together(whole, counted)
        return super().estimate_folds(whole, counted)

    def estimate_sql(self, snapshot: Snapshot, counts: CountsInSql) -> dict[str, Sql] | None:
        return estimate_sql(snapshot, counts)

    def importance(self, card: Scorecard) -> dict[str, float]:
        """Each feature's weight times its mutual information with the class."""
        features = card.structure.features
        counted = [feature for feature in features if not isinstance(feature, Numeric)]
        tables = contingency_tables(
            card.snapshot, card.snapshot.tally.tables(counted, card.classes)
        )
        rows = card.snapshot.tally.classes["weight"].sum()
        amounts = {}
        for feature in features:
            table = tables[feature.name]
            per_row = table.sum() / rows if isinstance(feature, Bag) else min(table.sum() / rows, 1)
            weight = (card.weights or {})[feature.name]
            amounts[feature.name] = weight * mutual_information(table) * per_row
        return amounts

    def rules(self, snapshot: Snapshot) -> list[RuleCover]:
        rules = [feature for feature in snapshot.structure.features if isinstance(feature, Rule)]
        tables = snapshot.tally.tables(rules, snapshot.classes) if rules else {}
        return [
            RuleCover(
                rule.name,
                " and ".join(map(str, rule.conditions)),
                table.weights[1],
                rule.conditions,
            )
            for rule, table in zip(rules, tables.values())
        ]

    def leave_one_out(
        self, source: RelationSource, row: str, snapshot: Snapshot
    ) -> tuple[RelationSource, str] | None:
        if not leave_one_out.has_closed_form(snapshot):
            return None
        return leave_one_out.with_scores(source, row, estimate(snapshot))


def _refuse_without(needed: str, names: tuple[str, ...], options: Options) -> None:
    if idle := [name for name in names if options.changes(name)]:
        raise OptionError(f"{idle[0]} has no effect without {needed}. Add that, or leave it out.")
