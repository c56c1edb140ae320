-- Roughly how many distinct values each column has, without holding them in memory.
select {% for name in names %}{{ engine.distinct_count(name | identifier) }} as distinct_{{ loop.index | integer }}, {% endfor %}count(*) as n
from {{ source }} as input_rows
