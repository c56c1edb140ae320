{# The short statements that read and write a model's schema. #}

{% macro place() -%}
select database_name, readonly from duckdb_databases() where database_name = current_database()
{%- endmacro %}

{% macro files() %}select path from duckdb_databases() where path is not null{% endmacro %}

{% macro file_if_empty() -%}
select path from duckdb_databases()
where database_name = current_database() and path is not null and not exists (from duckdb_tables())
{%- endmacro %}

{% macro schemas() -%}
select schema_name from duckdb_schemas()
where database_name = current_database() and starts_with(lower(schema_name), 'nb_')
order by schema_name
{%- endmacro %}

{% macro maker(schema) %}select made_by::varchar from {{ schema }}.info where format_version is not null{% endmacro %}

{% macro everything(schema, table) %}from {{ schema }}.{{ word(table) }}{% endmacro %}
{% macro format_version(schema) %}select format_version from {{ schema }}.info{% endmacro %}
{% macro fingerprints(schema) %}select fingerprint from {{ schema }}.fingerprints{% endmacro %}
{% macro summary(schema) -%}
select method, target, rows, (select count(*) from {{ schema }}.classes), (select count(*) from {{ schema }}.features)
from {{ schema }}.info
{%- endmacro %}
{% macro revision(schema) %}select revision from {{ schema }}.info{% endmacro %}

{# With each class as the text that sqlnb knows it by. #}
{% macro labelled(schema, table) -%}
select stored.* replace (classes.label_text as class)
from {{ schema }}.{{ word(table) }} as stored
join {{ schema }}.classes using (class)
{%- endmacro %}

{% macro of_batches(query, names) -%}
from ({{ query }}) where {{ engine.among(word("batch"), names | map("string")) }}
{%- endmacro %}

{% macro insert(schema, table, rows, batch) -%}
insert into {{ schema }}.{{ word(table) }} by name
select *{% if batch %}, {{ batch | string }} as batch{% endif %} from ({{ rows }})
{%- endmacro %}

{% macro delete_batches(schema, tables, names) -%}
{% for table in tables %}
delete from {{ schema }}.{{ word(table) }} where {{ engine.among(word("batch"), names | map("string")) }};
{% endfor %}
{%- endmacro %}

{# Names in a macro resolve in the caller's catalog, so the bodies hold all their own numbers. #}
{% macro macros(schema, predict, explain) -%}
create or replace macro {{ schema }}.predict(source) as table
{{ predict }};

create or replace macro {{ schema }}.explain(source, top := null) as table
{{ explain }}
{%- endmacro %}

{% macro call_predict(schema, rows) -%}
with verified as (from {{ rows }}) from {{ schema }}.predict('verified')
{%- endmacro %}

{% macro drop_contents(schema, tables) -%}
drop macro table if exists {{ schema }}.predict;
drop macro table if exists {{ schema }}.explain;
{% for table in tables %}
drop table if exists {{ schema }}.{{ word(table) }};
{% endfor %}
{%- endmacro %}

{# How many things of the user's own are in a schema. #}
{% macro leftovers() -%}
select count(*) from (
    select database_name, schema_name from duckdb_tables()
    union all select database_name, schema_name from duckdb_views()
    union all select database_name, schema_name from duckdb_sequences()
    union all select database_name, schema_name from duckdb_types()
    union all select database_name, schema_name from duckdb_functions()
)
where database_name = current_database() and lower(schema_name) = lower($1)
{%- endmacro %}

{% macro drop_schema(schema) %}drop schema {{ schema }}{% endmacro %}
