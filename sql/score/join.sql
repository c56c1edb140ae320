{% import "score/join_values.sql" as find with context %}
{% set has_values = inputs.categories or inputs.crosses or inputs.readings or inputs.tokens or inputs.amounts or inputs.has_trees %}
{% set score %}{% if has_zeros %}least(greatest(score, {{ log_zero | double }}), {{ (-log_zero) | double }}){% else %}score{% endif %}{% endset %}
{% set named %}{% if has_zeros or inputs.amounts %} as score{% endif %}{% endset %}
{% set amount %}{% if inputs.amounts %}amount * {% endif %}{% endset %}
-- Every input row, with its most probable class and the probability of each class.
with {% if inputs.has_trees %}recursive {% endif %}{{ chain }},
numbered_rows as materialized (from {{ last }}),
input_rows as not materialized (select columns('^__nb_') from numbered_rows),
{% if inputs.has_trees %}
{{ find.leaves() }},
{% elif has_values %}
{{ find.feature_values() }},
{% endif %}
{% if inputs.measures %}
measurements as (
    {{ find.stacked(inputs.measures, word("feature"), word("x")) }}
),
{% for name, distribution in distributions.items() %}
{{ word(name) }}_curves(feature, class, weight, {{ parameter_names(distribution) | commas }}) as (
    select feature, class, weight, {{ distribution.parameters() }}
    from {{ tables.parameters }}
    where distribution = {{ name | string }}
),
{% endfor %}
{% endif %}
-- What each feature adds to each class. A missing or unseen value joins nothing.
evidence as (
{% set more = joiner() %}
{% if has_values %}
{% set _ = more() %}
    select __nb_row, class, {{ amount }}{{ score }}{{ named }}
    from row_values
    join {{ tables.log_probabilities }} using (feature, value)
{% if smooths_unseen %}
    union all  -- except that this model scores an unseen value, which it stores as NULL
    select __nb_row, class, {{ amount }}{{ score }}
    from (from row_values anti join {{ tables.log_probabilities }} using (feature, value)) as unseen
    join {{ tables.log_probabilities }} as stored using (feature)
    where stored.value is null and unseen.value is not null
{% endif %}
{% endif %}
{% for name, distribution in distributions.items() %}
{% if more() %}
    union all
{% endif %}
    select __nb_row, class, weight * ({{ distribution.log_density(word("x"), *parameter_names(distribution)) }}) as score
    from measurements
    join {{ word(name) }}_curves using (feature)
{% endfor %}
{% if not more() %}
    select 0 as __nb_row, class, 0 as score from {{ tables.classes }} where false
{% endif %}
),
scores as (
    select __nb_row, class, position,{% if has_zeros %} prior,{% endif +%}
{% set intercept %}{% if has_zeros %}least(greatest(intercept, {{ log_zero | double }}), {{ (-log_zero) | double }}){% else %}intercept{% endif %}{% endset %}
{% if link == "average" %}
           if(sum(evidence.score) > 0, greatest({{ intercept }} + ln(sum(evidence.score)), {{ log_zero | double }}), {{ log_zero | double }}) as score
{% elif link == "one_vs_all" %}
           {{ intercept }} + coalesce(sum(evidence.score), 0) as log_odds,
           least(log_odds, 0) - ln(1 + exp(-abs(log_odds))) as score  -- ln P(class against the rest)
{% else %}
           {{ intercept }} + coalesce(sum(evidence.score), 0) as score
{% endif %}
    from (select __nb_row from input_rows)
{% if other %}
    cross join (
        select * replace (({{ engine.doubles(other.intercepts) }})[position] as intercept, ({{ engine.doubles(other.priors) }})[position] as prior)
        from {{ tables.classes }}
    )
{% else %}
    cross join {{ tables.classes }}
{% endif %}
    left join evidence using (__nb_row, class)
    group by __nb_row, class, position, intercept{% if has_zeros %}, prior{% endif +%}
),
{% if has_zeros %}
-- Where every class has zero likelihood, the priors decide.
fallbacks as (
    select * replace (if(max(score) over (partition by __nb_row) > {{ impossible | double }}, score, if(prior > 0, ln(prior), {{ log_zero | double }})) as score), score as log_score
    from scores
),
{% endif %}
-- The softmax. Subtracting the highest score keeps exp() from underflowing in every class at once.
odds as (
    select *, score - max(score) over (partition by __nb_row) as gap from {% if has_zeros %}fallbacks{% else %}scores{% endif +%}
),
probabilities as (
    select *, exp(gap) / sum(exp(gap)) over (partition by __nb_row) as probability,
           row_number() over (partition by __nb_row order by round(gap, 10) desc, position asc) as rank
    from odds
),
{% if costs is not none %}
-- The cost of predicting each class, averaged over what the actual class may be.
expected_costs as (
    select predicted.*, round(sum(actual.probability * ({{ costs | json | string }}::double[][])[actual.position][predicted.position]), 12) as cost
    from probabilities as predicted
    join probabilities as actual using (__nb_row)
    group by all
),
{% set merit %}[cost, position]{% endset %}
{% elif threshold is not none %}
{% set merit %}case when class <> {{ positive | string }} then rank when probability >= {{ threshold | double }} then 0 end{% endset %}
{% else %}
{% set merit %}rank{% endset %}
{% endif %}
answers as (
    select __nb_row,
           arg_min(class, {{ merit }}) as {{ names.prediction | identifier }},
           arg_min(p.probability, {{ merit }}) as {{ names.probability | identifier }}
{%- for label, name in zip(classes, names.by_class) %},
           max(p.probability) filter (class = {{ label | string }}) as {{ name | identifier }}
{%- endfor %}
{%- for label_name, probability_name in names.by_rank %},
           max(class) filter (rank = {{ loop.index | integer }}) as {{ label_name | identifier }},
           max(p.probability) filter (rank = {{ loop.index | integer }}) as {{ probability_name | identifier }}
{%- endfor %}
{%- for label, name in zip(classes, names.log_scores) %},
           max({% if has_zeros %}log_score{% else %}score{% endif %}) filter (class = {{ label | string }}) as {{ name | identifier }}
{%- endfor +%}
    from {% if costs is not none %}expected_costs{% else %}probabilities{% endif %} as p
    group by __nb_row
)
select * exclude ({{ helpers | commas }})
from numbered_rows
join answers using (__nb_row)
{% if guard %}
{{ engine.preconditions(names.all) }}
{% endif %}
order by __nb_row asc
