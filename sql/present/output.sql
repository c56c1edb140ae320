{# Where the command line puts a result. #}

{% macro copy(path, as_json) -%}
copy (from result) to {{ path | string }} ({% if as_json %}format json, array true{% else %}format csv, header{% endif %})
{%- endmacro %}

{% macro create(table, replace) %}create {% if replace %}or replace {% endif %}table {{ table }} as from result{% endmacro %}
