"""What a column of text offers the tuner: its words, their pairs, their pieces, and its values."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from sqlnb.core import limits
from sqlnb.core.options import Options, kinds_in
from sqlnb.core.specs import Bag, Categorical, CountColumns, Feature, Tags, Text
from sqlnb.core.structure import Structure
from sqlnb.features.kinds import LEAST_PROSE_VALUES, SHORT_TEXT
from sqlnb.features.sample import Sample
from sqlnb.features.sizes import likely_tokens
from sqlnb.features.tokens import TokenCounts, token_counts
from sqlnb.features.wording import are_worded, usual_tokens, word_count
from sqlnb.methods.tuned.evidence import Smoothing
from sqlnb.methods.tuned.rows import Rows, Term, View
from sqlnb.sources import Header

LEAST_ROWS = 2  # a token that a single row has may be someone's name or number
MOST_COUNTS = 2_000_000  # tokens x classes in one table; the rarest tokens beyond are not judged
MOST_TOKENS = 100_000  # in a vocabulary that is fixed
MOST_CHARACTERS = {"pairs": 60_000_000, "pieces": 15_000_000}  # in the sample, to try these
PSEUDO_WEIGHTS = (0.15, 1.0, 6.0)
SPLITTING_COST = 150_000  # splitting every text once more is worth storing so many scores


@dataclass
class Bags:
    """The tokens of a sample's rows, for each bag that is a column's own or that may join."""

    main: dict[Bag, TokenCounts] = field(default_factory=dict)
    optional: dict[Bag, TokenCounts] = field(default_factory=dict)
    categories: list[Categorical] = field(default_factory=list)  # of texts that often repeat


def bags_of(sample: Sample, structure: Structure, options: Options, header: Header) -> Bags:
    asked = {
        found.name: kind
        for name, kind in kinds_in(vars(options)).items()
        if kind.get("kind") and (found := header.get(name))
    }
    on_trial = {choice.name for choice in structure.choices if choice.reason == SHORT_TEXT}
    bags = Bags()
    for feature in sorted(structure.features, key=lambda feature: feature.name):
        if isinstance(feature, Text):
            is_needed = feature.name not in on_trial or options.features is not None
            own = replace(feature, distinct=True, min_rows=LEAST_ROWS)
            (bags.main if is_needed else bags.optional).update([_counted(own, sample)])
            if options.tokens is None and "tokens" not in asked.get(feature.name, {}):
                bags.optional.update(_pairs_and_pieces(own, sample))
            if feature.name not in asked and _repeats(sample.frame[feature.column]):
                bags.categories.append(
                    Categorical(feature.name, feature.column, min_rows=LEAST_ROWS)
                )
        elif isinstance(feature, Tags):
            bags.main[feature] = token_counts(feature, sample.frame[feature.column].to_numpy())
        elif isinstance(feature, CountColumns):
            bags.main[feature] = _amounts(feature, sample)
        elif feature.name not in asked and _has_rare_phrases(feature, sample):
            tokens = usual_tokens(sample.frame[feature.name].dropna().unique())
            words = Text(
                feature.name, feature.name, tokens=tokens, distinct=True, min_rows=LEAST_ROWS
            )
            bags.optional.update([_counted(words, sample), *_pairs_and_pieces(words, sample)])
    return bags


def view_of(rows: Rows, feature: Bag, counts: TokenCounts) -> View:
    counts = _commonest(counts, MOST_COUNTS // rows.classes)
    matrix = counts.matrix[rows.order]
    return View(feature, matrix.indices, len(counts.tokens), lambda: counts.tokens, tokens=matrix)


def optional_terms(rows: Rows, view: View) -> list[Term]:
    terms = rows.terms(view, *map(Smoothing, PSEUDO_WEIGHTS))
    stored = view.categories * rows.classes
    return [replace(term, scores=stored + SPLITTING_COST) for term in terms]


def digest(counts: TokenCounts) -> np.ndarray:
    """A number for each row that depends only on its tokens."""
    return counts.matrix @ (pd.util.hash_array(counts.tokens) >> np.uint64(40)).astype(float)


def _counted(feature: Text, sample: Sample) -> tuple[Text, TokenCounts]:
    """A bag, and its tokens. Its vocabulary is fixed to those that recur in the sample.

    That keeps memory flat in the rows. Words that are few enough stay open, for updates to add to.
    """
    texts = sample.frame[feature.column].to_numpy()
    expansion = float(sample.expansion.mean())
    if feature.ngrams > 1:
        likely_tokens(feature, texts, expansion)
    if feature.tokens not in ("pairs", "pieces"):
        counts = token_counts(feature, texts)
        if counts.grown(expansion) <= min(limits.VALUES / 2, limits.CELLS / 4 / sample.classes):
            return feature, counts
    recurring = token_counts(feature, texts, LEAST_ROWS)
    counts = _commonest(recurring, min(MOST_TOKENS, MOST_COUNTS // sample.classes))
    return replace(feature, vocabulary=tuple(counts.tokens)), counts


def _pairs_and_pieces(words: Text, sample: Sample) -> Iterator[tuple[Text, TokenCounts]]:
    characters = sum(map(len, sample.frame[words.column].dropna()))
    for tokens, most in MOST_CHARACTERS.items():
        if characters <= most and not (tokens == "pairs" and words.ngrams > 1):
            name = f"{words.name} ({tokens})"
            yield _counted(replace(words, name=name, tokens=tokens, ngrams=1), sample)


def _commonest(counts: TokenCounts, most: int) -> TokenCounts:
    if len(counts.tokens) <= most:
        return counts
    return counts.only(np.sort(np.argsort(-counts.rows_having(), kind="stable")[:most]))


def _repeats(texts: pd.Series) -> bool:
    """Whether a fifth of the rows hold a text that an earlier one does."""
    return 5 * texts.nunique() <= 4 * texts.count()


def _has_rare_phrases(feature: Feature, sample: Sample) -> bool:
    """Whether many rows hold a category that is too rare to speak for itself, but has words."""
    if not isinstance(feature, Categorical) or sample.columns[feature.column].type != "text":
        return False
    rows = sample.frame[feature.column].value_counts()
    rare = rows[rows <= 5]
    if len(rows) <= LEAST_PROSE_VALUES or 50 * rare.sum() < rows.sum():
        return False
    values = np.sort(rare.index.to_numpy(object))
    is_phrased = np.mean(list(map(word_count, values[:: 1 + len(values) // 1000]))) >= 1.5
    return bool(is_phrased or 5 * rare.sum() >= rows.sum()) and are_worded(values)


def _amounts(feature: CountColumns, sample: Sample) -> TokenCounts:
    """Tuning needs no more than a rough idea of counts that are large or fractional."""
    from scipy.sparse import csr_array  # slow to import, and most tables have no bag

    members = np.array(sorted(feature.members), dtype=object)
    amounts = np.ceil(np.nan_to_num(sample.frame[members].to_numpy(float))).clip(0, 100)
    return TokenCounts(csr_array(amounts.astype(np.float32)), members)
