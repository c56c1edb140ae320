{# What all the parts of count.sql have in common. `weight` and `fold` may be none. #}

{% macro keys() %}{{ label }}{% if fold %}, {{ fold }}{% endif %}{% endmacro %}
{% macro keys_and_weight() %}{{ keys() }}{% if weight %}, {{ weight }}{% endif %}{% endmacro %}
{% macro place() %}{{ fold or 0 | integer }} as fold, {{ label_name }} as class{% endmacro %}

{% macro weighed(amount) %}{% if weight %}{{ weight }} * {% endif %}{{ amount }}{% endmacro %}
{% macro totals() -%}
count(*) as n, {% if weight %}sum({{ weight }}){% else %}count(*) * {{ 1 | double }}{% endif %} as weight
{%- endmacro %}

{# The columns stem_1, stem_2, ... as a list. #}
{% macro each(stem, items) %}{{ engine.list(numbered(stem, items | length)) }}{% endmacro %}
