-- Roughly how many distinct values each column has, without holding them in memory, and its rows.
select {% for name in names %}{{ engine.distinct_count(name | identifier) }} as distinct_{{ loop.index | integer }}, count({{ name | identifier }}) as rows_{{ loop.index | integer }}{% if not loop.last %},
       {%+ endif %}{% endfor +%}
from {{ source }} as input_rows
