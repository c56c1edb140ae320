"""Text among a vocabulary, as a cast to an ENUM: a hash table that needs no join. DuckDB only.

For each text that is not a member, DuckDB writes a message that lists all the members, even in a
TRY_CAST. So a long vocabulary has a Bloom filter, which turns away nearly all other text first.
"""

from collections.abc import Callable, Sequence

from sqlnb.engine.steps import Steps
from sqlnb.engine.templates import Sql, macros, quoting

MOST_UNFILTERED = 100
LONGEST_QUICK = 2_000  # a longer one takes long to parse and to plan
# Up to this many, a stored macro names the type, so that the cast runs once for each entry of a
# dictionary. DuckDB does not do that for larger dictionaries.
LONGEST_EARLY = 20_000
BITS_PER_MEMBER = 32


def coder(steps: Steps, members: Sequence[str]) -> Callable[[Sql], Sql]:
    """A function from text to its index among some, from 0; or NULL."""
    sql = macros("features/enums.sql")
    enum = sql.type(quoting("duckdb").strings(members))
    if len(members) <= MOST_UNFILTERED:
        return lambda text: sql.code(text, enum)
    size = 1 << (BITS_PER_MEMBER * len(members)).bit_length()
    shifts = (0,) if len(members) <= LONGEST_QUICK else (0, 20, 40)  # one for each bit tested
    bloom = steps.folded(sql.filter(members, size, shifts))
    is_late = steps.is_expression and len(members) > LONGEST_EARLY
    code = sql.late_code if is_late else sql.code
    return lambda text: sql.if_passed(text, bloom, size, shifts, code(text, enum))
