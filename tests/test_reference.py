"""The SQL against the reference, and both against scikit-learn and SciPy."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import softmax
from sklearn import naive_bayes
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import mutual_info_score

import sqlnb
from sqlnb import reference
from tests.helpers import EVERY_KIND, as_read, assert_close, assert_same_tally, mixed, shares

SETTINGS = st.fixed_dictionaries(
    {},
    optional={
        "alpha": st.sampled_from([0, 0.01, 2.5]),
        "priors": st.just("uniform"),
        "variance_floor": st.sampled_from([0, 0.5]),
        "feature_weights": st.sampled_from(
            ["gain_ratio", "mutual_information", {"height": 2, "note": 0}]
        ),
        "dictionary": st.just("shared"),
        "unseen": st.just("smooth"),
        "one_vs_all": st.just(True),
        "sample_weight": st.just("w"),
        "min_count": st.just(3),
    },
).filter(lambda options: options.get("alpha", 1) or not options.get("one_vs_all"))


def expected(model, frame):
    return reference.probabilities(model.snapshot, as_read(frame, model))


@settings(max_examples=15)
@given(st.integers(0, 1000), st.integers(2, 4), st.sampled_from([8, 60]), SETTINGS, st.booleans())
def test_sql_counts_and_scores_as_the_reference_does(seed, classes, rows, options, complement):
    train, new = mixed(seed, rows, classes), mixed(seed + 1, 25, classes + 1)
    complement = complement and options.get("alpha", 1) > 0
    model = sqlnb.fit(train, "y", features=EVERY_KIND, complement=complement, **options)
    weights = train["w"].to_numpy() if "sample_weight" in options else np.ones(rows)
    counted = reference.count(
        model.snapshot.structure, as_read(train, model), list(train["y"]), weights
    )
    assert_same_tally(model.snapshot.tally, counted)

    wanted = expected(model, new)
    model.con.from_df(new.reset_index()).create("new_rows")
    assert_close(shares(model.predict(new)), wanted)
    assert_close(shares(model.con.sql("from nb_model.predict('new_rows')")), wanted)
    assert_close(shares(model.con.sql(model.to_sql("new_rows")).order("index")), wanted)
    one = model.predict_one(new.iloc[0].to_dict())
    assert_close([one[name] for name in model.snapshot.outputs.values()], wanted[0])


@pytest.fixture
def numbers():
    random = np.random.default_rng(3)
    y = random.integers(0, 3, 300)
    frame = pd.DataFrame(random.poisson(1 + y[:, None] * [0.5, 0, 1, 2]), columns=list("abcd"))
    return frame, y, random.uniform(0.5, 2, 300)


def both_match(peer, frame, y, weights, **options):
    wanted = peer.fit(frame, y, sample_weight=weights).predict_proba(frame)
    model = sqlnb.fit(
        frame.assign(y=y, w=weights), "y", sample_weight="w", method="naive", **options
    )
    assert_close(shares(model.predict(frame)), wanted)
    assert_close(expected(model, frame), wanted)


def test_gaussian_matches_scikit_learn(numbers):
    both_match(
        naive_bayes.GaussianNB(var_smoothing=0),
        *numbers,
        features=dict.fromkeys("abcd", "gaussian"),
    )


def test_categorical_matches_scikit_learn(numbers):
    frame, *rest = numbers
    coded = frame.apply(lambda column: pd.factorize(column)[0])
    both_match(
        naive_bayes.CategoricalNB(alpha=0.5),
        coded,
        *rest,
        alpha=0.5,
        kinds=dict.fromkeys("abcd", "categorical"),
    )


def test_bernoulli_matches_scikit_learn(numbers):
    priors = [0.2, 0.3, 0.5]
    peer = naive_bayes.BernoulliNB(class_prior=priors)
    both_match(
        peer, *numbers, features=dict.fromkeys("abcd", "bernoulli"), priors=dict(enumerate(priors))
    )


def test_multinomial_matches_scikit_learn(numbers):
    both_match(naive_bayes.MultinomialNB(), *numbers, features=dict.fromkeys("abcd", "multinomial"))


def test_complement_matches_scikit_learn_which_leaves_out_the_priors(numbers):
    features = dict.fromkeys("abcd", "multinomial")
    both_match(
        naive_bayes.ComplementNB(), *numbers, features=features, complement=True, priors="uniform"
    )


def test_text_matches_a_count_vectorizer():
    rows = mixed(missing=0).query("not note.str.contains('İ|Σ')")
    vectorizer = CountVectorizer(token_pattern=r"\w+", ngram_range=(1, 2))
    matrix = vectorizer.fit_transform(rows["note"])
    wanted = naive_bayes.MultinomialNB().fit(matrix, rows["y"]).predict_proba(matrix)
    model = sqlnb.fit(rows, "y", features={"note": "text"}, ngrams=2, method="naive")
    assert_close(shares(model.predict(rows)), wanted)


@pytest.mark.parametrize(
    ("kind", "log_density"),
    [
        ("poisson", lambda x, own: stats.poisson.logpmf(x, own.mean())),
        ("lognormal", lambda x, own: stats.lognorm.logpdf(x, *stats.lognorm.fit(own, floc=0))),
        (
            "gamma",
            lambda x, own: stats.gamma.logpdf(
                x, own.mean() ** 2 / own.var(), 0, own.var() / own.mean()
            ),
        ),
    ],
)
def test_other_distributions_match_scipy(numbers, kind, log_density):
    x, y = numbers[0]["d"].to_numpy() + 1.0, numbers[1]
    scores = [log_density(x, x[y == k]) + np.log((y == k).mean()) for k in range(3)]
    frame = pd.DataFrame({"x": x, "y": y})
    model = sqlnb.fit(frame, "y", features={"x": kind}, method="naive")
    assert_close(shares(model.predict(frame)), softmax(np.transpose(scores), axis=1))


@pytest.mark.parametrize(
    ("kind", "outside"), [("poisson", [-1, 2.5]), ("lognormal", [0, -3]), ("gamma", [0, -3])]
)
def test_a_value_outside_the_support_gives_no_evidence(kind, outside):
    frame = pd.DataFrame({"x": [1, 2, 3, 7, 9, outside[0]], "y": list("AAABBA")})
    with pytest.warns(sqlnb.Notice, match=f"cannot occur in a {kind}"):
        model = sqlnb.fit(frame, "y", features={"x": kind}, method="naive")
    assert model.moments["n"].sum() == 5
    assert_close(shares(model.predict(pd.DataFrame({"x": outside}))), [[4 / 6, 2 / 6]] * 2)


def test_mutual_information_weights_are_proportional_to_scikit_learns(numbers):
    frame, y, _ = numbers
    features = dict.fromkeys("abcd", "categorical")
    model = sqlnb.fit(
        frame.assign(y=y), "y", features=features, feature_weights="mutual_information"
    )
    information = np.array([mutual_info_score(frame[name], y) for name in "abcd"])
    assert_close(model.features["weight"], information / information.mean())
    split = np.array([stats.entropy(frame[name].value_counts()) for name in "abcd"])
    model.configure(feature_weights="gain_ratio")
    assert_close(model.features["weight"], information / split / (information / split).mean())
