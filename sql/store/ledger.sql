{# Statements on the ledger: what each batch added to a model. #}
{% import "store/statements.sql" as summary %}

{% macro is_among(names) %}list_contains({{ engine.strings(names) }}::varchar[], batch collate "binary"){% endmacro %}

{% macro sizes(schema) %}select batch, rows from {{ schema }}.batches order by learned_at asc, rowid asc{% endmacro %}

{% macro of_batches(query, names) %}from ({{ query }}) where {{ is_among(names) }}{% endmacro %}

{# Adding up the batches that stay loses nothing, whereas subtracting a large one would. #}
{% macro counts_without(schema, names) -%}
select feature collate "binary" as feature, value collate "binary" as value, class collate "binary" as class,
       sum(n)::bigint as n, sum(weight) as weight
from {{ schema }}.batch_counts
where not {{ is_among(names) }}
group by 1, 2, 3
{%- endmacro %}

{% macro moments_without(schema, names) -%}
from ({{ summary.labelled(schema, "moments") }}) where not {{ is_among(names) }}
{%- endmacro %}

{% macro fingerprints(schema) %}select class, fingerprint from {{ schema }}.fingerprints{% endmacro %}

{% macro batches_holding(schema, fingerprints) -%}
select distinct batch collate "binary" from {{ schema }}.fingerprints
where fingerprint in (select fingerprint from ({{ fingerprints }}))
{%- endmacro %}

{# One number for all that each batch counted. Means are rounded, as row order moves their last digits. #}
{% macro digests(schema, names) -%}
select batch collate "binary", sum(digest)
from (
    select batch, hash(feature, value, class, n) as digest from {{ schema }}.batch_counts
    union all
    select batch, hash(feature, class, n, try_cast(mean as float)) from {{ schema }}.moments
)
where {{ is_among(names) }}
group by 1
{%- endmacro %}

{% macro delete(schema, tables, names) -%}
{% for table in tables %}
delete from {{ schema }}.{{ word(table) }} where {{ is_among(names) }};
{% endfor %}
{%- endmacro %}
