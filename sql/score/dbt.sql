{# `marks` stand for dbt's own Jinja. #}

{% macro in_increments(count, name, marks) -%}
{% set column = name | identifier %}
-- Counts add, so each run counts only new rows. More rows may yet arrive with the latest value of
-- {{ name | comment }}, so those that have it are counted apart, and the next run replaces their counts.
with __nb_unsettled as (
    select * from {{ marks.train }}
    where if({{ column }} is null, error({{ ('A row has no "' ~ name ~ '", so no run would count it.') | string }}), true)
    {{ marks["if"] }}
      and coalesce({{ column }} >= (select max(counted_from) from {{ marks.this }}), true)
    {{ marks.endif }}
),
__nb_span as (
    select min({{ column }}) as earliest, max({{ column }}) as latest from __nb_unsettled
),
__nb_new_rows as (
    select __nb_unsettled.*, (__nb_unsettled.{{ column }} = __nb_span.latest)::integer as __nb_is_latest
    from __nb_unsettled, __nb_span
)
select counted.*, if(fold = 1, latest, earliest) as counted_from
from (
{{ count }}
) as counted, __nb_span
{%- endmacro %}
