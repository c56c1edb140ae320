{# DuckDB streams rows in their own order, unless the session has turned that off. #}

{% macro is_kept() %}select current_setting('preserve_insertion_order'){% endmacro %}

{% macro restored(rows) -%}
(select * exclude (__nb_place) from (select *, row_number() over () as __nb_place from {{ rows }}) order by __nb_place asc)
{%- endmacro %}
