{# Counts of categories, in either of two ways. A key gets its name only after the grouping. #}
{% import "count/shared.sql" as shared with context %}

{# The fastest way for many rows: one grouping set a feature. Each set has its own hash table. #}
{% macro side_by_side(sets, number) -%}
grouped_{{ number | integer }} as (
    select {{ shared.keys() }}{% for one in sets %}, {{ one.by | commas }}{% endfor %}, {{ shared.totals() }}
    from counted_rows
    group by grouping sets (
{% for one in sets %}
        ({{ shared.keys() }}, {{ one.by | commas }}){% if not loop.last %},{% endif +%}
{% endfor %}
    )
)
{%- endmacro %}

{% macro named_side_by_side(sets, number) -%}
select 'count', {{ shared.place() }},
           case
{% for one in sets %}
               when {{ one.by[0] }} is not null then {{ one.feature | string }}
{% endfor %}
           end,
           case
{% for one in sets %}
               when {{ one.by[0] }} is not null then {{ one.value }}
{% endfor %}
           end,
           n, weight
    from grouped_{{ number | integer }}
{%- endmacro %}

{# For few rows or many features: keys of one type stacked into one column, and one hash table. #}
{% macro stacked(categories, number) -%}
categories_{{ number | integer }} as (
    select {{ shared.keys() }}, feature, category, {{ shared.totals() }}
    from (
{% for some in categories | batch(stacked_at_once) %}
{% set first = loop.index0 * stacked_at_once + 1 %}
        select {{ shared.keys_and_weight() }},
           {{ engine.unzip(words("feature", "category"), [
               engine.integers(range(first, first + some | length) | list), engine.list(some | map(attribute="key"))]) }}
        from counted_rows{% if not loop.last +%}
        union all{% endif +%}
{% endfor %}
    ) as stacked
    group by {{ shared.keys() }}, feature, category
)
{%- endmacro %}

{% macro named_stacked(categories, number) -%}
{% set names = [] %}
{% for category in categories %}{% set _ = names.append(category.name(word("category"))) %}{% endfor %}
select 'count', {{ shared.place() }},
           {{ engine.item(engine.strings(categories | map(attribute="feature") | list), word("feature")) }},
{% if names | unique(case_sensitive=true) | list | length == 1 %}
           {{ names[0] }},
{% else %}
           case feature
{% for name in names %}
               when {{ loop.index | integer }} then {{ name }}
{% endfor %}
           end,
{% endif %}
           n, weight
    from categories_{{ number | integer }}
{%- endmacro %}
