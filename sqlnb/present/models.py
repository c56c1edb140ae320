"""A model in words."""

from typing import Any

from sqlnb.core.scorecard import Scorecard
from sqlnb.core.specs import Tree
from sqlnb.evaluate.importance import column_importance, importance
from sqlnb.features.target import typed_labels
from sqlnb.methods import method_of
from sqlnb.present.document import Document, Grid
from sqlnb.store.tables import class_rows, feature_rows, rule_rows


def describe_model(name: str, card: Scorecard) -> Document:
    facts = model_facts(name, card)
    trees = [tree for tree in card.structure.features if isinstance(tree, Tree)]
    features = facts["features"]
    left_out = facts["left_out"]
    classes = [[str(row["class"]), row["rows"], row["prior"]] for row in facts["classes"]]
    parts: list[str | Grid] = [Grid(["class", "rows", "prior"], classes, most=12)]
    if trees:
        leaves = sum(len(tree.splits) + 1 for tree in trees)
        size = f"{leaves:,} leaves" + (f" in {len(features)} trees" if len(features) > 1 else "")
        rows = [[row.feature, row.importance] for row in importance(card).itertuples()]
        parts += [Grid(["column", "importance"], rows)]
    elif uses := method_of(card.snapshot).column_uses(card.structure):
        size = f"{len(uses):,} column{'s' * (len(uses) != 1)}"
        rows = [[column, share, uses[column]] for column, share in column_importance(card).items()]
        parts += [Grid(["column", "importance", "used as"], rows, most=150)]
    else:
        size = f"{len(features):,} feature{'s' * (len(features) != 1)}"
        is_weighted = any(row["weight"] != 1 for row in features)
        shown = ["feature", "kind", "reason"] + ["weight"] * is_weighted
        parts += [Grid(shown, [[row[key] for key in shown] for row in features], most=150)]
    if left_out:
        parts.append(Grid(["left out", "reason"], list(left_out.items())))
    if len(trees) == 1:
        rules = rule_rows(card.snapshot)[["rule", "class", "weight", "confidence"]].to_numpy()
        rows = [[rule, label, round(weight), sure] for rule, label, weight, sure in rules]
        parts.append(Grid(["if", "then", "rows", "confidence"], rows))
    summary = f"{facts['rows']:,} rows, {len(classes):,} classes, {size}"
    if stored := card.snapshot.decision.describe():
        parts.append(stored)
    return Document(
        f'Model "{name}": {method_of(card.snapshot).title} for "{card.structure.target.name}"',
        [summary, *parts],
    )


def model_facts(name: str, card: Scorecard) -> dict[str, Any]:
    """What `--json` prints of a model."""
    classes = class_rows(card)
    return {
        "name": name,
        "method": card.snapshot.settings.method,
        "target": card.structure.target.name,
        "rows": card.snapshot.tally.rows,
        "classes": [
            {"class": label, "rows": int(rows), "prior": float(prior)}
            for label, rows, prior in zip(
                typed_labels(card.snapshot), classes["n"], classes["prior"]
            )
        ],
        "features": feature_rows(card).drop(columns="position").to_dict("records"),
        "left_out": card.structure.left_out,
    }
