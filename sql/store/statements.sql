{# The short statements that read and write a model's summary. #}
{% import "features/densities.sql" as densities %}

{% macro everything(schema, table) %}from {{ schema }}.{{ word(table) }}{% endmacro %}
{% macro revision(schema) %}select revision from {{ schema }}.info{% endmacro %}
{% macro summary(schema) -%}
select method, target, rows, (select count(*) from {{ schema }}.classes), (select count(*) from {{ schema }}.features)
from {{ schema }}.info
{%- endmacro %}

{# With each class as the text that sqlnb knows it by. #}
{% macro labelled(schema, table) -%}
select stored.* replace (classes.label_text as class)
from {{ schema }}.{{ word(table) }} as stored
join {{ schema }}.classes on {{ engine.bytewise(engine.text(column_of("stored"))) }} = {{ engine.bytewise(engine.text(column_of("classes"))) }}
{%- endmacro %}
{% macro column_of(table) %}{{ word(table) }}.class{% endmacro %}

{% macro density_rows(schema, distributions) -%}
select *, {{ densities.parameters(distributions) }} as parameters from ({{ labelled(schema, "parameters") }})
{%- endmacro %}

{% macro insert(schema, table, rows, batch) -%}
insert into {{ schema }}.{{ word(table) }} by name
select *{% if batch %}, {{ batch | string }} as batch{% endif %} from ({{ rows }})
{%- endmacro %}

{% macro drop_contents(schema, table_macros, tables) -%}
drop macro if exists {{ schema }}.score;
{% for name in table_macros %}
drop macro table if exists {{ schema }}.{{ word(name) }};
{% endfor %}
{% for table in tables %}
drop table if exists {{ schema }}.{{ word(table) }};
{% endfor %}
{%- endmacro %}

{% macro drop_schema(schema) %}drop schema {{ schema }}{% endmacro %}
