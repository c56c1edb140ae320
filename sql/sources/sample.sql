{% macro by_chance(source, share) -%}
-- An even sample: each row is taken with the same chance, whatever the order of the source.
select * from {{ source }}
qualify {{ engine.uniform(0) }} < {{ share | double }}
{%- endmacro %}

{# DuckDB reads 2,048 rows at a time. Of each `step` such runs, one is drawn from. #}
{% macro by_rowid(table, share, step) -%}
-- An even sample of a table.
select * from {{ table }}
where hash(rowid) / 18446744073709551616e0 < {{ (share * step) | double }}
{%- if step > 1 %} and rowid // 2048 % {{ step | integer }} = (hash(-1 - rowid // {{ (2048 * step) | integer }}) % {{ step | integer }})::bigint{% endif %}
{%- endmacro %}
