{% set no_number, no_text = engine.double(word("null")), engine.text(word("null")) %}
{% macro by_level(of_all, of_parts) -%}
grouping sets (
        ({{ of_all | commas }})
{%- for level in levels %},
        ({{ (of_parts + level) | commas }})
{%- endfor +%}
    )
{%- endmacro %}
{% macro place() -%}
{% for name in words("fold", "cluster_id") %}{{ engine.double(name) if name in keys else no_number }} as {{ name }}, {% endfor +%}
           {% if subgroup %}case when grouping(by_1) = 0 then {{ subgroup }} end{% else %}{{ no_text }}{% endif %} as subgroup
{%- endmacro %}
{% macro rounded(steps) %}sign(p - 0.5) * floor({{ steps | double }} * distance){% endmacro %}
-- All that the metrics need from scored rows: for all of them, and for each fold, subgroup and
-- cluster that is asked for. Each result row is one `part`:
--   outcome   rows by label, prediction and tenth of confidence, with their losses
--   ranking   for each class and each of its scores, the weight of its own rows and of the others.
--             Class 0 is whichever class was predicted.
with {{ chain }},
judged as (
    select
        {{ label }}, {{ actual }} as actual, {{ predicted }} as predicted, {{ weight or 1 | double }} as weight,
{% for name, value in keys.items() %}
        {{ value }} as {{ name }},
{% endfor %}
{% for p in ranked.values() %}
        {{ p }} as p_{{ loop.index | integer }},
{% endfor %}
        {{ confidence }} as confidence, greatest(ceil({{ confidence }} * 10), 1) as tenth,
        -- A label that was never seen in training has probability 0.
        coalesce({{ p_actual }}, 0) as p_actual,
        {{ squares | total }} as squares
    from {{ last }}
    where {{ label }} is not null{% if weight %} and {{ weight }} > 0{% endif +%}
),
outcomes as (
    select {{ place() }},
           {{ label }}, predicted, tenth,
           count(*) as n, sum(weight) as weight, sum(weight * weight) as squared_weight,
           -sum(weight * ln(greatest(p_actual, {{ least_probability | double }}))) as log_loss,
           sum(weight * (squares - 2 * p_actual + 1)) as brier,
           sum(weight * confidence) as confidence
    from judged
{% set outcome = [label] + words("predicted", "tenth") %}
    group by {{ by_level(outcome, outcome) }}
),
ranked as (
    select {% for key in keys %}{{ key }}, {% endfor %}actual, predicted, weight,
{% if ranked | length == 1 %}
           {{ ranked | first | integer }} as class, p_1 as p
{% else %}
           {{ engine.unzip(words("class", "p"), [engine.integers(ranked | list), engine.list(numbered("p", ranked | length))]) }}
{% endif %}
    from judged
    where actual is not null or {{ label_name }} is not null
),
scored as (
    select {% for key in keys %}{{ key }}, {% endfor %}class, p, weight,
           case when actual = coalesce(nullif(class, 0), predicted) then weight else 0 end as own,
{% if steps %}
           -- Too many scores to keep apart: round them, finely near 0 and near 1 alike.
           {{ rounded(steps.whole) }} as score, {{ rounded(steps.parts) }} as part_score
    from (select *, ln(1 - ln(greatest(2 * least(p, 1 - p), 1e-300))) as distance from ranked) as stretched
{% else %}
           p as score, p as part_score
    from ranked
{% endif %}
),
rankings as (
    select {{ place() }},
           class, {% if levels %}coalesce(score, part_score){% else %}score{% endif %} as score, min(p) as lowest, max(p) as highest,
           sum(own) as own, sum(weight - own) as others,
{% if weight %}
           sum(own * weight) as own_squares, sum((weight - own) * weight) as other_squares
{% else %}
           sum(own) as own_squares, sum(weight - own) as other_squares
{% endif %}
    from scored
    group by {{ by_level(words("class", "score"), words("class", "part_score")) }}
)
select 'outcome' as part, fold, cluster_id, subgroup, {{ label_name }} as label, predicted as class, {{ engine.double(word("tenth")) }} as score,
       {{ engine.double(word("n")) }} as amount_1, weight as amount_2, squared_weight as amount_3, log_loss as amount_4, brier as amount_5, confidence as amount_6
from outcomes
union all
select 'ranking', fold, cluster_id, subgroup, {{ no_text }}, class, score,
       lowest, highest, own, others, own_squares, other_squares
from rankings
