{# The subgroups of an evaluation: the combinations of some columns' values. #}

{# One text, in which a missing value is empty. #}
{% macro name(values) -%}
concat({% for value in values %}coalesce({{ value }}, ''){% if not loop.last %}, chr(31), {% endif %}{% endfor %})
{%- endmacro %}

{% macro count(chain, last, keys, most) -%}
with {{ chain }}
select count(*) as n from (select distinct {{ keys | commas }} from {{ last }} limit {{ most | integer }}) as subgroups
{%- endmacro %}
