{# A sample crosses from another engine as text, and gets its types back in DuckDB. A decimal
   stays text, which holds all its digits. #}
{% set FLOATS = ("FLOAT", "DOUBLE") %}

{% macro send(source, columns, share) -%}
select {% for column in columns %}
{% set x = column.name | identifier %}
{% if column.family == "list" %}{{ engine.list_as_text(engine.text_list(x)) }}
{%- elif column.family == "time" %}{{ engine.moment_text(x) }}
{%- else %}{{ engine.text(engine.double(x) if column.sql_type in FLOATS else x) }}{% endif %} as column_{{ loop.index | integer }}{% if not loop.last %}, {% endif %}
{% endfor +%}
from (select *, {{ engine.uniform(0) }} as __nb_chance from {{ source }} as input_rows) as drawn
where __nb_chance < {{ share | double }}
{%- endmacro %}

{% macro receive(sent, columns) -%}
select {% for column in columns %}
{% set text = engine.text(word("column", loop.index)) %}
{% if column.family == "list" %}string_split({{ text }}, chr(31))
{%- elif column.sql_type in FLOATS %}{{ engine.double(text) }}
{%- elif column.family in ("integer", "boolean") %}cast({{ text }} as {{ column.sql_type | type_name }})
{%- else %}{{ text }}{% endif %} as {{ column.name | identifier }}{% if not loop.last %}, {% endif %}
{% endfor +%}
from {{ sent }}
{%- endmacro %}
