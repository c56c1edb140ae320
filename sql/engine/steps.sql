{% from "engine/constants.sql" import reading_ballast %}
{# A chain of steps. The source is read in the first, so that no step's name can hide it.
   `number_rows` lets a query that joins put the rows back in order. #}
{% macro chain(source, steps, carry, number_rows, narrowing=none, dropped=(), rescan=false) -%}
{% set hint %}{% if rescan %}not materialized {% endif %}{% endset %}
__nb_input as {{ hint }}(
    select * from {{ source }} as __nb_source
)
{%- for step in steps %}
{% set previous = word("__nb_input") if loop.first else loop.previtem.name %}
{% for name, query in step.tables.items() %},
{{ name }} as (
    {{ query }}
)
{%- endfor %}
{%- if step.constants %},
{{ step.name }}_constants as (
    {{ step.constants.render() }}
)
{%- endif %},
{{ about(step.name) }}{{ step.name }} as {{ hint }}(
    select
{% if step == narrowing and dropped %}
        {{ engine.only_input(dropped) }}{% if number_rows %}, __nb_row{% endif %}
{%- elif not loop.first %}
        {{ previous }}.*{% if step.constants %} exclude (__nb_ballast){% endif %}
{%- elif carry %}
        {{ engine.carry_input(previous) }}
{%- else %}
        1 as __nb_one
{%- endif %}
{% if loop.first and number_rows %},
        row_number() over () as __nb_row
{%- endif %}
{% for expression, alias in step.columns.items() %},
{% if alias in step.comments %}
        -- {{ step.comments[alias] | comment }}
{% endif %}
        {{ reading_ballast(expression) if loop.first and step.constants else expression }} as {{ alias }}
{%- endfor +%}
{% if step.constants %}
    from (select *, {{ step.constants.ballast() }} as __nb_ballast from {{ previous }}) as {{ previous }}
    cross join {{ step.name }}_constants
{%- elif step.mapped %}
    from (
        -- What several columns may need is written once, for a list of them.
        select *
{%- for expression, (alias, items) in step.mapped.items() %},
        {{ engine.each(engine.list(items), word("__nb_each"), expression) }} as {{ alias }}
{%- endfor +%}
        from {{ previous }}
    ) as {{ previous }}
{%- else %}
    from {{ previous }}
{%- endif %}
{%- for name, condition in step.joins.items() +%}
    left join {{ name }} on {{ condition }}
{%- endfor %}{{ engine.no_inlining() }}
)
{%- endfor %}
{%- endmacro %}

{% macro about(step) %}
{% if step == "readings" %}
-- Each column in the type that the model knows.
{% elif step == "cleaned" %}
-- Text with plain spaces, without padding, and in Unicode's composed form.
{% elif step == "split_dates" %}
-- Dates that were not plainly ISO dates, taken apart.
{% elif step == "derived" %}
-- Numbers that are computed from the columns.
{% elif step == "parsed" %}
-- A second look at text that was not plainly a number.
{% elif step == "values_read" %}
-- NaN, infinity and the spellings of "missing" become NULL.
{% elif step == "feature_values" %}
-- Bins, groups and rules, as positions in their lists of values.
{% elif step == "first_looks" %}
-- Where text stands in its feature's vocabulary, if it is there as written. NULL comes last.
{% elif step == "positions" %}
-- Where each value stands in its feature's vocabulary.
{% elif step == "lookups" %}
-- What long vocabularies, tokens and trees add.
{% elif step == "terms" %}
-- What the value at each of those positions adds to each class.
{% elif step == "scores" %}
-- For each class: ln prior + sum of weight * ln P(value | class). NULL gives no evidence.
{% elif step == "fallbacks" %}
-- Where every class has zero likelihood, the priors decide.
{% elif step == "odds" %}
-- Subtracting the highest score keeps exp() from underflowing in every class at once.
{% elif step == "pair_odds" %}
-- The odds of the second class against the first, short of overflowing.
{% elif step == "choices" %}
-- A tie goes to the first class in sorted order.
{% endif %}
{% endmacro %}
