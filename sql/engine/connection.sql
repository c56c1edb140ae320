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

{% macro set(name, value) %}set {{ word(name) }} = {{ value | string }}{% endmacro %}

{% macro attach_read_only(path, name) %}attach {{ path | string }} as {{ name | identifier }} (type duckdb, read_only){% endmacro %}

{% macro current_database() %}select system.main.current_database(){% endmacro %}

{# With `main` first. A model's tables, such as `classes`, are not to be found by their bare names. #}
{% macro schemas(database) -%}
select schema_name from system.main.duckdb_schemas()
where database_name = {{ database | string }} and not starts_with(schema_name, 'nb_')
order by schema_name <> 'main' asc, schema_name asc
{%- endmacro %}
