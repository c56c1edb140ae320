{# A frame's columns, with those that hold decimals as text given back their type. #}
{% macro with_decimals(scales) -%}
* replace ({% for name, scale in scales.items() %}cast({{ name | identifier }} as decimal(38, {{ scale | integer }})) as {{ name | identifier }}{% if not loop.last %}, {% endif %}{% endfor %})
{%- endmacro %}

{% macro side_by_side(rows, more) %}(from {{ rows }} as given_rows positional join ({{ more }}) as more){% endmacro %}
