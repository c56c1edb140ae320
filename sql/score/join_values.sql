{# The first half of join.sql: from each row's columns to its (feature, value) pairs. #}

{% macro stacked(expressions, key, value) -%}
select __nb_row, unnest({{ engine.strings(expressions | list) }}) as {{ key }},
           unnest({{ engine.list(expressions.values()) }}) as {{ value }}
    from input_rows
{%- endmacro %}

{# The parts of crosses that take a column's own values, and so need no cells. #}
{% macro whole_parts() -%}
select unnest({{ engine.strings(inputs.whole_parts | map("first") | list) }}) as feature, unnest({{ engine.integers(inputs.whole_parts | map(attribute=1) | list) }}) as part
{%- endmacro %}

{% macro feature_values() -%}
{% set one %}{% if inputs.amounts %}, 1 as amount{% endif %}{% endset %}
{% set more = joiner() %}
{% if inputs.readings %}
{{ categories_by_cells() }},
{% endif %}
row_values as (
{% if inputs.categories %}
{% set _ = more() %}
    select __nb_row, unnest({{ engine.strings(inputs.categories | list) }}) as feature,
           unnest({{ engine.list(inputs.categories.values()) }}) as value{{ one }}
    from input_rows
{% endif %}
{% if inputs.readings %}
{% if more() %}
    union all
{% endif %}
{% if inputs.rules or inputs.has_combinations %}
    select __nb_row, feature, case
{% if inputs.rules %}
               -- A rule fails if any condition does, and is unknown if a missing value leaves that open.
               when list_contains({{ engine.strings(inputs.rules) }}, feature) then case when min(category) = '0' then '0' when count(*) = parts then '1' end
{% endif %}
               when parts = 1 then min(category)
               else string_agg(column_name || ' is ' || category, ', and ' order by part asc)
           end as value{{ one }}
    from categories
    join (
        select feature, max(part) as parts from {{ tables.cells }} group by feature
    ) using (feature)
    group by __nb_row, feature, parts
{% else %}
    select __nb_row, feature, category as value{{ one }} from categories
{% endif %}
{% endif %}
{% if inputs.crosses %}
{% if more() %}
    union all
{% endif %}
    select __nb_row, feature, string_agg(category, {{ separator | string }} order by part asc) as value{{ one }}
    from (
        {{ whole_parts() }}, __nb_row, unnest({{ engine.list(inputs.whole_parts | map("last")) }}) as category
        from input_rows
{% if inputs.readings %}
        union all by name
        select __nb_row, feature, part, category from categories
        where list_contains({{ engine.strings(inputs.crosses) }}, feature)
{% endif %}
    )
    group by __nb_row, feature
{% endif %}
{% for feature, tokens in inputs.tokens.items() %}
{% if more() %}
    union all
{% endif %}
    select __nb_row, {{ feature | string }} as feature, value{{ one }}
    from ({{ tokens }})
{% endfor %}
{% for feature, column, amount in inputs.amounts %}
{% if more() %}
    union all
{% endif %}
    select __nb_row, {{ feature | string }} as feature, {{ column | string }} as value, {{ amount }} as amount from input_rows
{% endfor %}
)
{%- endmacro %}

{% macro column_values() -%}
column_values as (
    select __nb_row, unnest({{ engine.strings(inputs.readings | list) }}) as column_name,
           unnest({{ engine.list(inputs.readings.values() | map("first") | map("default", word("null"), true)) }}::varchar[]) as text,
           unnest({{ engine.list(inputs.readings.values() | map("last") | map("default", word("null"), true)) }}::double[]) as number
    from input_rows
)
{%- endmacro %}

{% macro leaves() -%}
{{ column_values() }},
-- Each row starts at the root of every tree, and follows its answers down to a leaf.
paths as (
    select __nb_row, feature, node
    from input_rows, (select feature, node from {{ tables.nodes }} where node = 1)
    union all
    select __nb_row, feature, if(case
               when text is null and number is null then missing_passes
               else number < below or list_contains(among, text)
           end, yes, no)
    from paths
    join {{ tables.nodes }} using (feature, node)
    join column_values using (__nb_row, column_name)
),
row_values as (
    select __nb_row, feature, value
    from paths
    join {{ tables.nodes }} using (feature, node)
    where value is not null
)
{%- endmacro %}

{% macro categories_by_cells() -%}
{{ column_values() }},
-- The range or group that each value falls in. A named value beats a range, and a range "other".
categories as (
    select __nb_row, feature, part, column_name,
           arg_min(category, case when equals is not null then 1 when coalesce(lower, upper) is not null then 2 else 3 end) as category
    from column_values
    join (
        select distinct * exclude (value) from {{ tables.cells }}
{% if inputs.crosses %}
        anti join ({{ whole_parts() }}) using (feature, part)
{% endif %}
    ) using (column_name)
    where case
        when text is null and number is null then is_missing
        when equals is not null then text = equals
        else not is_missing and (lower is null or number >= lower) and (upper is null or number < upper)
    end
    group by __nb_row, feature, part, column_name
)
{%- endmacro %}
