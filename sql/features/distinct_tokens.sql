-- Roughly how many distinct tokens a text column has, without holding them in memory.
with {{ chain }}
select {{ engine.distinct_count(word("value")) }} as tokens
from ({{ tokens }}) as token_rows
