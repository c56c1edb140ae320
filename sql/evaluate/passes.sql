{# One pass of totals.sql over the judged rows. It has a grouping set for each list of keys in
   `parts`, and one for all the rows if it is `whole`. #}

{% macro grouping_sets(pass, of_whole, of_parts) -%}
grouping sets (
{% if pass.whole %}
        ({{ of_whole | commas }}){% if pass.parts %},{% endif +%}
{% endif %}
{% for part in pass.parts %}
        ({{ (of_parts + part) | commas }}){% if not loop.last %},{% endif +%}
{% endfor %}
    )
{%- endmacro %}

{% macro place(pass) -%}
{% for name in words("fold", "cluster_id") %}{{ engine.double(name if name in pass.keys else word("null")) }} as {{ name }}, {% endfor +%}
           {%+ if subgroup %}case when grouping(by_1) = 0 then {{ subgroup }} end{% else %}{{ engine.text(word("null")) }}{% endif %} as subgroup
{%- endmacro %}

{% macro rows(pass) -%}
{% if pass.below %}(select * from judged where cluster_id < {{ pass.below | integer }}) as sampled{% else %}judged{% endif %}
{%- endmacro %}

{% macro outcomes(pass) -%}
{% set outcome = [label] + words("predicted", "tenth") %}
{{ word(pass.name) }}_outcomes as (
    select {{ place(pass) }},
           {{ outcome | commas }},
           count(*) as n, sum(weight) as weight, sum(weight * weight) as squared_weight,
           -sum(weight * ln(greatest(p_actual, {{ least_probability | double }}))) as log_loss,
           sum(weight * (squares - 2 * p_actual + 1)) as brier,
           sum(weight * confidence) as confidence
    from {{ rows(pass) }}
    group by {{ grouping_sets(pass, outcome, outcome) }}
)
{%- endmacro %}

{% macro rounded(steps) %}cast(sign(p - 0.5) * floor({{ steps | double }} * distance) as integer){% endmacro %}

{% macro rankings(pass) -%}
{% set name = word(pass.name) %}
{% set carried %}{% for key in pass.keys %}{{ key }}, {% endfor %}{% endset %}
{{ name }}_ranked as (
    select {{ carried }}actual, predicted, weight,
{% if ranked | length == 1 %}
           {{ ranked | first | integer }} as class, p_1 as p
{% else %}
           {{ engine.unzip(words("class", "p"), [engine.integers(ranked | list), engine.list(numbered("p", ranked | length))]) }}
{% endif %}
    from {{ rows(pass) }}
    where actual is not null or {{ label_name }} is not null
),
{{ name }}_scores as {% if pass.part_steps %}{{ engine.computed_once() }}{% endif %}(
    select {{ carried }}class, p, weight,
           case when actual = coalesce(nullif(class, 0), predicted) then weight else 0 end as own,
{% if pass.steps %}
           -- Too many scores to keep apart: round them, finely near 0 and near 1 alike.
           {{ rounded(pass.steps) }} as score{% if pass.part_steps %}, {{ rounded(pass.part_steps) }} as part_score{% endif +%}
    from (select *, ln(1 - ln(greatest(2 * least(p, 1 - p), 1e-300))) as distance from {{ name }}_ranked) as stretched
{% else %}
           p as score
    from {{ name }}_ranked
{% endif %}
),
{{ name }}_rankings as (
    select {{ place(pass) }},
           class, {% if pass.part_steps %}coalesce(score, part_score) as {% endif %}score,
           min(p) as lowest, max(p) as highest, sum(own) as own, sum(weight - own) as others,
{% if weight %}
           sum(own * weight) as own_squares, sum((weight - own) * weight) as other_squares
{% else %}
           sum(own) as own_squares, sum(weight - own) as other_squares
{% endif %}
    from {{ name }}_scores
    group by {{ grouping_sets(pass, words("class", "score"), words("class", "part_score" if pass.part_steps else "score")) }}
)
{%- endmacro %}
