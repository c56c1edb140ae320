{# Statements about a connection itself. #}

{% macro file_if_empty() -%}
select path from duckdb_databases()
where database_name = current_database() and path is not null and not exists (from duckdb_tables())
{%- endmacro %}

{# It calls nothing that a macro could stand in for. #}
{% macro function_names(built_in) -%}
select function_name from system.main.duckdb_functions()
where {% if built_in %}internal{% else %}not internal and schema_name = 'main'{% endif %}
{%- endmacro %}

{% macro use(database) %}use {{ database | identifier }}{% endmacro %}
