{# The leaves that a row reaches. #}

{% macro numbered_through(trees) -%}
[{% for code, before in trees %}{{ before | integer }} + {{ code }}{% if not loop.last %}, {% endif %}{% endfor %}]
{%- endmacro %}
