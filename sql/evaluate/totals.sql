-- All that the metrics need from scored rows. Each result row is one `part`:
--   outcome   rows by label, prediction and tenth of confidence, with their losses
--   ranking   for each class and each of its scores, the weight of its own rows and of the others
{% set no_number = engine.double(word("null")) %}
{% set no_text = engine.text(word("null")) %}
with {{ chain }},
judged as (
    select
        {{ fold or 0 | integer }} as fold, {{ label }}, {{ actual }} as actual, {{ predicted }} as predicted,
        {{ weight or 1 | double }} as weight, {{ confidence }} as confidence,
        -- A label that was never seen in training has probability 0.
        coalesce({{ scoring.pick(actual, probabilities) }}, 0) as p_actual,
        {{ squares | total }} as squares{% for p in probabilities | unique %}, {{ p }}{% endfor +%}
    from {{ last }}
    where {{ label }} is not null{% if weight %} and {{ weight }} > 0{% endif +%}
),
outcomes as (
    select fold, {{ label }}, predicted, greatest(ceil(confidence * 10), 1) as tenth,
           count(*) as n, sum(weight) as weight, sum(weight * weight) as squared_weight,
           -sum(weight * ln(greatest(p_actual, {{ 2.220446049250313e-16 | double }}))) as log_loss,
           sum(weight * (squares - 2 * p_actual + 1)) as brier,
           sum(weight * confidence) as confidence
    from judged
    group by fold, {{ label }}, predicted, greatest(ceil(confidence * 10), 1)
),
ranked as (
{% if ranked | length == 1 %}
    select fold, actual, weight, {{ ranked[0][0] | integer }} as class, {{ ranked[0][1] }} as p
{% else %}
    select fold, actual, weight, {{ engine.unzip(words("class", "p"), [
        engine.integers(ranked | map(attribute="0") | list), engine.list(ranked | map(attribute="1"))]) }}
{% endif %}
    from judged
    where actual is not null or {{ label_name }} is not null
),
rankings as (
    select fold, class, score,
           sum(case when actual = class then weight else 0 end) as own,
           sum(case when actual = class then 0 else weight end) as others
    from (
{% if steps_per_unit %}
        -- Too many scores to keep apart: round them, finely near 0 and near 1 alike.
        select *, sign(p - 0.5) * floor({{ steps_per_unit | double }} * ln(1 - ln(greatest(2 * least(p, 1 - p), 1e-300)))) as score from ranked
{% else %}
        select *, p as score from ranked
{% endif %}
    ) as scored
    group by fold, class, score
)
select 'outcome' as part, fold, {{ label_name }} as label, predicted as class, {{ engine.double(word("tenth")) }} as score,
       n, weight, squared_weight, log_loss, brier, confidence, {{ no_number }} as others
from outcomes
union all
select 'ranking', fold, {{ no_text }}, class, score, 0, own, 0, 0, 0, 0, others
from rankings
