{# Statements about a connection itself. #}

{% macro file() %}select path from duckdb_databases() where database_name = current_database(){% endmacro %}

{% macro is_empty() %}select not exists (from duckdb_tables()){% endmacro %}

{# A commit then writes the file itself, and not its log. On a full disk it is the commit that
   fails, and not a later checkpoint whose error DuckDB keeps to itself. #}
{% macro write_through() -%}
set checkpoint_threshold = '0b';
set auto_checkpoint_skip_wal_threshold = 0
{%- endmacro %}

{# It calls nothing that a macro could stand in for. #}
{% macro function_names(built_in) -%}
select function_name from system.main.duckdb_functions()
where {% if built_in %}internal{% else %}not internal and schema_name = 'main'{% endif %}
{%- endmacro %}

{% macro use(database) %}use {{ database | identifier }}{% endmacro %}
