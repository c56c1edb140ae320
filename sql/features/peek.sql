-- A sample's columns, as numbers or as text, from which to choose their kinds.
select {% for column in columns %}{% if not loop.first %},
       {%+ endif %}
{% set x = column.name | identifier %}
{% if column.family in ("integer", "fraction", "boolean") %}{{ engine.double(x) }}
{%- else %}{{ engine.text(x) }}{% endif %} as column_{{ loop.index | integer }}
{%- endfor +%}
from {{ source }}
