{% import "evaluate/passes.sql" as steps_of with context %}
-- All that the metrics need from scored rows: for all of them, and for each fold, subgroup and
-- cluster that is asked for. Each result row is one `part`, with six amounts:
--   outcome   a label, a prediction and a tenth of confidence: its rows, their weight, the
--             squares of that, and their log loss, Brier score and confidence
--   ranking   a class and one of its scores: the lowest and highest probability, the weight of
--             its own rows and of the others, and the squares of those.
--             Class 0 is whichever class was predicted.
with {{ chain }},
judged as {{ engine.computed_once() }}(
    select
        {{ label }}, {{ actual }} as actual, {{ predicted }} as predicted, {{ weight or 1 | double }} as weight,
{% for name, value in keys.items() %}
        {{ value }} as {{ name }},
{% endfor %}
{% for p in ranked.values() %}
        {{ p }} as p_{{ loop.index | integer }},
{% endfor %}
        {{ confidence }} as confidence, cast(greatest(ceil({{ confidence }} * 10), 1) as integer) as tenth,
        -- A label that was never seen in training has probability 0.
        coalesce({{ p_actual }}, 0) as p_actual,
        {{ squares | total }} as squares
    from {{ last }}
    where {{ label }} is not null{% if weight %} and {{ weight }} > 0{% endif +%}
)
{%- for pass in passes %},
{% if pass.has_outcomes %}
{{ steps_of.outcomes(pass) }},
{% endif %}
{{ steps_of.rankings(pass) }}
{%- endfor +%}
{% for pass in passes %}
{% if pass.has_outcomes %}
select 'outcome' as part, fold, cluster_id, subgroup, {{ label_name }} as label, predicted as class, {{ engine.double(word("tenth")) }} as score,
       {{ engine.double(word("n")) }} as amount_1, weight as amount_2, squared_weight as amount_3, log_loss as amount_4, brier as amount_5, confidence as amount_6
from {{ word(pass.name) }}_outcomes
union all
{% endif %}
select 'ranking', fold, cluster_id, subgroup, {{ engine.text(word("null")) }}, class, score,
       lowest, highest, own, others, own_squares, other_squares
from {{ word(pass.name) }}_rankings
{% if not loop.last %}
union all
{% endif %}
{% endfor %}
