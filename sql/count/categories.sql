{# Counts of categories, in either of two ways. A key gets its name only after the grouping. #}
{% import "count/shared.sql" as shared with context %}

{# The fastest way for many rows: one grouping set a feature. Each set has its own hash table.
   A few `classes` are counted side by side, which spares each set the label as a second key. #}
{% macro side_by_side(batch, number) -%}
{% set by_class = [] if classes else [shared.keys()] %}
grouped_{{ number | integer }} as (
    select {{ (by_class + batch.keys) | commas }},
{% if classes %}
           [{% for _ in classes %}{% set is_own %}{{ class_place }} = {{ loop.index | integer }}{% endset %}{{ engine.count_if(is_own) }}{% if not loop.last %}, {% endif %}{% endfor %}] as by_class
{% else %}
           {{ shared.totals() }}
{% endif %}
    from counted_rows
    group by grouping sets (
{% for one in batch.sets %}
        ({{ (by_class + one.keys) | commas }}){% if not loop.last %},{% endif +%}
{% endfor %}
    )
)
{%- endmacro %}

{% macro named_side_by_side(batch, number) -%}
{% set feature %}case{% for one in batch.sets %} when {{ one.keys[0] }} is not null then {{ one.feature | string }}{% endfor %} end{% endset %}
{% set value %}case{% for key, name in batch.names.items() %} when {{ key }} is not null then {{ name }}{% endfor %} end{% endset %}
{% set groups %}(select *{% for alias, keys in batch.alike.items() %}, coalesce({{ keys | commas }}) as {{ alias }}{% endfor %} from grouped_{{ number | integer }}) as groups{% endset %}
{% if classes %}
select 'count', 0, unnest({{ engine.strings(classes) }}), feature, value, unnest(by_class) as n, n::double
    from (select {{ feature }} as feature, {{ value }} as value, by_class from {{ groups }})
{%- else %}
select 'count', {{ shared.place() }}, {{ feature }}, {{ value }}, n, weight
    from {{ groups }}
{%- endif %}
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
