"""A model in words."""

from typing import Any

from sqlnb.display import Document, Grid
from sqlnb.features.specs import Tree
from sqlnb.model import Model
from sqlnb.storage.tables import class_rows, rule_rows

METHOD_NAMES = {
    "naive": "Naive Bayes",
    "tuned": "tuned Naive Bayes",
    "tree": "a classification tree",
    "forest": "a random forest",
}


def describe_model(model: Model) -> Document:
    facts, snapshot = model_facts(model), model.snapshot
    features, left_out = facts["features"], facts["left_out"]
    classes = [[str(row["class"]), row["rows"], row["prior"]] for row in facts["classes"]]
    parts: list[str | Grid] = [Grid(["class", "rows", "prior"], classes, most=12)]
    if model.method in ("tree", "forest"):
        trees = [tree for tree in snapshot.structure.features if isinstance(tree, Tree)]
        leaves = sum(len(tree.splits) + 1 for tree in trees)
        size = f"{leaves:,} leaves" + (f" in {len(features)} trees" if len(features) > 1 else "")
        rows = [[row.feature, row.importance] for row in model.importance().itertuples()]
        parts += [Grid(["column", "importance"], rows)]
    else:
        size = f"{len(features):,} feature{'s' * (len(features) != 1)}"
        shown = ["feature", "kind", "reason"] + ["weight"] * any(
            row["weight"] != 1 for row in features
        )
        parts += [Grid(shown, [[row[name] for name in shown] for row in features], most=150)]
    if left_out:
        parts.append(Grid(["left out", "reason"], list(left_out.items())))
    if model.method == "tree":
        leaves_table = rule_rows(snapshot)[["rule", "class", "weight", "confidence"]].to_numpy()
        rows = [[rule, label, round(weight), sure] for rule, label, weight, sure in leaves_table]
        parts.append(Grid(["if", "then", "rows", "confidence"], rows))
    summary = f"{facts['rows']:,} rows, {len(classes):,} classes, {size}"
    return Document(
        f'Model "{model.name}": {METHOD_NAMES[model.method]} for "{model.target}"',
        [summary, *parts],
    )


def model_facts(model: Model) -> dict[str, Any]:
    """What `--json` prints of a model."""
    version = model.version
    classes = class_rows(version.snapshot, version.card)
    return {
        "name": model.name,
        "method": model.method,
        "target": model.target,
        "rows": model.rows,
        "classes": [
            {"class": label, "rows": int(rows), "prior": float(prior)}
            for label, rows, prior in zip(model.classes, classes["n"], classes["prior"])
        ],
        "features": model.features.to_dict("records"),
        "left_out": model.left_out,
    }
