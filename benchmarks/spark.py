"""sqlnb beside Spark MLlib's pipeline, in one Spark session, on the 5M-row mixed table.

    python -m benchmarks.spark

MLlib has no mixed model, so it gets indexers, one-hot codes and its Gaussian Naive Bayes.
"""

from pyspark.ml import Pipeline
from pyspark.ml.classification import NaiveBayes
from pyspark.ml.feature import OneHotEncoder, StringIndexer, VectorAssembler
from pyspark.ml.functions import vector_to_array
from pyspark.sql import SparkSession

import sqlnb
from benchmarks import shapes
from benchmarks.scale import seconds


def main() -> None:
    settings = {
        "spark.ui.enabled": "false",
        "spark.driver.memory": "6g",
        "spark.ui.showConsoleProgress": "false",
    }
    local = {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1"}
    spark = SparkSession.builder.master("local[*]").config(map=settings | local).getOrCreate()
    spark.sparkContext.setLogLevel("OFF")
    path = shapes.MIXED.path()
    rows = spark.read.parquet(path)
    texts, numbers = ([name for name in rows.columns if name[0] == letter] for letter in "cx")
    codes, dummies = ([f"{name}_{suffix}" for name in texts] for suffix in ("code", "dummies"))
    pipeline = Pipeline(
        stages=[
            StringIndexer(inputCols=[*texts, "y"], outputCols=[*codes, "label"]),
            OneHotEncoder(inputCols=codes, outputCols=dummies),
            VectorAssembler(inputCols=dummies + numbers, outputCol="features"),
            NaiveBayes(modelType="gaussian"),
        ]
    )
    theirs, ours = (
        pipeline.fit(rows),
        sqlnb.fit(rows, "y", method="naive"),
    )  # which also warms the JVM
    work = {
        "fit": (
            lambda: pipeline.fit(rows),
            lambda: sqlnb.fit(rows, "y", method="naive"),
            lambda: sqlnb.fit(path, "y", method="naive"),
        ),
        "predict": (
            lambda: (
                theirs.transform(rows)
                .select(vector_to_array("probability")[1].alias("p"))
                .groupBy()
                .sum()
                .collect()
            ),
            lambda: ours.predict(rows).groupBy().sum("p_class_1").collect(),
            lambda: ours.predict(path).sum("p_class_1").fetchall(),
        ),
    }
    print(
        "| verb | MLlib, s | sqlnb on Spark, s | ratio | sqlnb on DuckDB, s | ratio "
        "|\n|---|--:|--:|--:|--:|--:|"
    )
    for verb, runs in work.items():
        mllib, *others = (min(seconds(run), seconds(run)) for run in runs)
        print(
            f"| {verb} | {mllib:.1f} | "
            + " | ".join(f"{own:.2f} | {mllib / own:.1f}" for own in others)
            + " |",
            flush=True,
        )


if __name__ == "__main__":
    main()
