{# What the catalog says of models. Functions are named in full, so that no macro can stand in. #}

{% macro current_database() -%}
select database_name, readonly from system.main.duckdb_databases()
where database_name = system.main.current_database() collate "binary"
{%- endmacro %}

{% macro files() %}select path from system.main.duckdb_databases() where path is not null{% endmacro %}

{% macro schemas() -%}
select database_name, schema_name, readonly
from system.main.duckdb_schemas()
join (select database_oid, readonly from system.main.duckdb_databases()) using (database_oid)
where system.main.starts_with(system.main.lower(schema_name), 'nb_')
{%- endmacro %}

{# The tables and views of a schema, and whether reading or writing each would run stored SQL. #}
{% macro contents(database, schema) -%}
select table_name, runs_sql
from (
    select database_name, schema_name, table_name, check_constraint_count > 0 as runs_sql from system.main.duckdb_tables()
    union all
    select database_name, schema_name, view_name, true from system.main.duckdb_views() where not internal
    union all
    select database_name, schema_name, table_name, true from system.main.duckdb_columns() where column_default is not null
    union all
    select database_name, schema_name, table_name, true from system.main.duckdb_triggers()
)
where database_name = {{ database | string }} collate "binary" and schema_name = {{ schema | string }} collate "binary"
{%- endmacro %}

{% macro maker(schema) %}select made_by::varchar, format_version::integer from {{ schema }}.info{% endmacro %}

{% macro stored_macros(database, schema) -%}
select function_name, parameters, macro_definition from system.main.duckdb_functions()
where database_name = {{ database | string }} collate "binary" and schema_name = {{ schema | string }} collate "binary"
{%- endmacro %}

{# Whatever of the user's own is in a schema. #}
{% macro leftovers(database, schema) -%}
from (
    select database_name, schema_name from duckdb_tables()
    union all select database_name, schema_name from duckdb_views()
    union all select database_name, schema_name from duckdb_sequences()
    union all select database_name, schema_name from duckdb_types()
    union all select database_name, schema_name from duckdb_functions()
)
where database_name = {{ database | string }} collate "binary" and schema_name = {{ schema | string }} collate "binary"
{%- endmacro %}
