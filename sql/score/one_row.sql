{# One case at a time, as a prepared statement. #}

{% macro row(columns) -%}
(select
{% for name, type in columns %}
        ${{ loop.index | integer }}::{{ type }} as {{ name | identifier }}{% if not loop.last %},{% endif +%}
{% else %}
        1
{% endfor %}
    )
{%- endmacro %}

{% macro prepare(number, query) -%}
prepare {{ word("one_case", number) }} as
{{ query }}
{%- endmacro %}

{% macro execute(number, arguments) -%}
execute {{ word("one_case", number) }}{% if arguments %}({{ arguments | commas }}){% endif %}
{%- endmacro %}

{% macro typed(value, type) %}{{ value }}::{{ type }}{% endmacro %}
