{# The steps of an exported pipeline, between count.sql and join.sql. `tallies` may have the
   counts of several runs, which add. #}

{% macro classes(tallies, labels, priors, adjustments, label_type) -%}
-- Each class's prior. The scoring step has a column for each of these classes, and no others.
with found as (
    select class, sum(n) as n, sum(weight) as weight
    from {{ tallies }}
    where case
        when part = 'unreadable' then error('Column "' || feature || '" holds ' || value || ', which cannot be used.')
        when part <> 'class' or class is null then false
        when list_contains({{ engine.strings(labels) }}, class) then true
        else error('The label "' || class || '" is new. Fit and export the model again to give it a column.')
    end
    group by class
),
shares as (
    select class, position, adjustment, coalesce(n, 0)::bigint as n, coalesce(weight, 0) as weight,
           {% if priors %}if(weight > 0, given, 0){% else %}coalesce(weight, 0){% endif %} as share
    from (
        select unnest({{ engine.strings(labels) }}) as class, unnest({{ engine.count_to(labels | length | integer) }}) as position,
               unnest({{ engine.doubles(adjustments) }}) as adjustment{% if priors %}, unnest({{ engine.doubles(priors) }}) as given{% endif +%}
    )
    left join found using (class)
)
select position, {{ engine.as_label(word("class"), label_type) }} as class, class as label_text, n, weight,
       share / nullif(sum(share) over (), 0) as prior,
       if(prior = 0, '-infinity'::double, ln(prior)) + adjustment as intercept
from shares
{%- endmacro %}

{# What a method estimates from. #}

{% macro class_weights(classes) %}(select label_text as class, weight from {{ classes }}){% endmacro %}

{% macro counts(tallies, coded, first_label) -%}
(
        select feature, value, class, sum(n) as n, sum(weight) as weight
        from (
            select feature, value, class, n, weight from {{ tallies }} where part = 'count'
{% for feature in coded %}
            union all  -- a coded value is in the vocabulary even if no row has it
            select {{ feature.name | string }}, unnest({{ engine.strings(feature.values) }}), {{ first_label | string }}, 0, 0
{% endfor %}
        )
        group by all
    )
{%- endmacro %}

{# Averaging the differences from one run keeps a constant column exactly constant. #}
{% macro moments(tallies) -%}
(
        select feature, class, sum(weight) as weight, pooled as mean, sum(m2 + weight * (runs.mean - pooled) ** 2) as m2
        from (
            select *, anchor + sum(weight * (mean - anchor)) over own / sum(weight) over own as pooled
            from (select *, min(mean) over (partition by feature, class) as anchor from {{ tallies }} where part = 'moment')
            window own as (partition by feature, class)
        ) as runs
        group by feature, class, pooled
    )
{%- endmacro %}

{% macro with_labels(query, label_type) -%}
select * replace ({{ engine.as_label(word("class"), label_type) }} as class)
from (
{{ query }}
)
{%- endmacro %}

{% macro cells(rows) -%}
-- The ranges and groups, as they were frozen when the model was fitted.
select * replace (lower::double as lower, upper::double as upper, equals::varchar as equals)
from (values
{% for feature, part, cell in rows %}
    ({{ feature | string }}, {{ cell.category | string }}, {{ part | integer }}, {{ cell.column_name | string }}, {{ cell.category | string }}, {{ word("null") if cell.equals is none else cell.equals | string }},
    {%- for end in (cell.lower, cell.upper) %} {{ end | double if end == end else word("null") }},{% endfor %} {{ word("true" if cell.is_missing else "false") }}){% if not loop.last %},{% endif +%}
{% endfor %}
) as cells(feature, value, part, column_name, category, equals, lower, upper, is_missing)
{%- endmacro %}

{% macro script(nodes, classes) -%}
-- Trains a model and scores with it, in DuckDB alone. Run it again to retrain.
begin;
{% for name, query in nodes %}

create or replace table {{ name }} as
{{ query }};
{% if name == classes %}

select error('There are no rows to learn from.') from {{ classes }} where prior is null;
{% endif %}
{% endfor %}

commit;
{% endmacro %}
