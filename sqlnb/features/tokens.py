"""The tokens of a sample's texts, found by the same SQL that counts and scores them."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sqlnb.core import limits
from sqlnb.core.specs import Tags, Text
from sqlnb.engine.database import compute
from sqlnb.engine.templates import Sql, macros


class TokenCounts(NamedTuple):
    matrix: Any  # how often each text has each token, as a sparse array
    tokens: np.ndarray  # sorted

    def rows_having(self) -> np.ndarray:
        """For each token, the number of texts that have it."""
        return np.bincount(self.matrix.indices, minlength=len(self.tokens))

    def grown(self, times: float) -> float:
        """About how many tokens so many times the text would have.

        By Heaps' law that is a power of `times`, whose exponent is the share seen only once.
        """
        once = float((self.rows_having() == 1).mean()) if len(self.tokens) else 0.0
        return len(self.tokens) * times**once

    def only(self, kept: np.ndarray) -> "TokenCounts":
        return TokenCounts(self.matrix[:, kept], self.tokens[kept])


def split_tags(joined: str | None) -> list[str]:
    """A sample holds a list as one text."""
    return joined.split("\x1f") if joined else []


def token_counts(feature: Text | Tags, texts: np.ndarray, least_texts: int = 1) -> TokenCounts:
    """The tokens that at least so many different texts have.

    Each distinct text is split once, and each distinct word is cut into pieces once.
    """
    sql = macros("features/sample_tokens.sql")
    codes, distinct = pd.factorize(np.where(pd.isna(texts), "", texts))
    limits.check_texts(feature.column, distinct)
    if isinstance(feature, Tags):
        found = _counted(sql.tags(), distinct)
    elif feature.has_pieces:
        words = _counted(sql.whole_words(feature), distinct)
        pieces = _counted(sql.pieces(), words.tokens)
        found = TokenCounts(words.matrix @ pieces.matrix, pieces.tokens)
    else:
        found = _counted(sql.tokens(feature, least_texts), distinct)
    if least_texts > 1:
        found = found.only(np.flatnonzero(found.rows_having() >= least_texts))
    return TokenCounts(found.matrix[codes], found.tokens)


def _counted(sql: Sql, texts: np.ndarray) -> TokenCounts:
    from scipy.sparse import csr_array  # slow to import, and most tables have no text

    table = {"place": np.arange(len(texts), dtype=np.int32), "text": texts}
    found = compute(sql, {"texts": table})
    places = np.concatenate([np.empty(0, dtype=np.int32), *found["places"]])
    columns = np.repeat(np.arange(len(found["value"])), found["occurrences"].astype(np.intp))
    shape = len(texts), len(found["value"])
    ones = np.ones(len(places), dtype=np.float32)
    return TokenCounts(csr_array((ones, (places, columns)), shape=shape), found["value"])
