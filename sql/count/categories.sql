{# Counts of categories, in either of two ways. A key gets its name only after the grouping. #}
{% import "count/shared.sql" as shared with context %}

{# The fastest way for many rows: one grouping set a feature. Each set has its own hash table. #}
{% macro side_by_side(categories) -%}
categories as (
    select {{ shared.keys() }}, {{ categories | map(attribute="key") | commas }}, {{ shared.totals() }}
    from counted_rows
    group by grouping sets (
{% for category in categories %}
        ({{ shared.keys() }}, {{ category.key }}){% if not loop.last %},{% endif +%}
{% endfor %}
    )
)
{%- endmacro %}

{% macro named_side_by_side(categories) -%}
select 'count', {{ shared.place() }},
           case
{% for category in categories %}
               when {{ category.key }} is not null then {{ category.feature | string }}
{% endfor %}
           end,
           case
{% for category in categories %}
               when {{ category.key }} is not null then {{ category.name(category.key) }}
{% endfor %}
           end,
           n, weight
    from categories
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
