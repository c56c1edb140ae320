{% import "features/reading.sql" as reading %}
-- A sample's columns, as numbers or as text, from which to choose their kinds.
select {% for field in fields %}{% if not loop.first %},
       {%+ endif %}
{% set x = field.name | identifier %}
{% if field.name in as_numbers %}{{ engine.double(x) }}
{%- else %}{{ reading.written(x, text_column, field.family) }}{% endif %} as column_{{ loop.index | integer }}
{%- endfor +%}
from {{ source }}
