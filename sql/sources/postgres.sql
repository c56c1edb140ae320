{# The statements around a query in PostgreSQL. #}

{% macro columns(query) %}select * from {{ query }} as described limit 0{% endmacro %}
{% macro filtered(table, condition) %}(select * from {{ table }} as unfiltered where ({{ condition }}
)){% endmacro %}
{% macro subquery(query) %}({{ query }}
){% endmacro %}
{% macro copy_out(query) %}copy ({{ query }}
) to stdout with (format csv, header, encoding 'UTF8'){% endmacro %}

{% macro drop(kind, name) %}drop {{ word(kind) }} if exists {{ name }}{% endmacro %}
{% macro create(kind, name, query) %}create {{ word(kind) }} {{ name }} as {{ query }}{% endmacro %}

{# Whether a name is taken, and whether it is taken by another table. #}
{% macro identify(name, other) -%}
select to_regclass({{ name | string }}) is not null, to_regclass({{ name | string }}) = to_regclass({{ other | string }})
{%- endmacro %}
