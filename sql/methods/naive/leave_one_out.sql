{% import "methods/naive/formulas.sql" as formulas %}
{% import "features/densities.sql" as densities %}
-- Each row with its scores under a model of all the other rows. Nothing is refitted: the row's
-- own share is taken out of the counts as it is scored.
{% macro moments_of_others(name, keys) %}
{{ name }} as (
    -- The other rows are summed afresh, since subtracting an outlier would lose them.
    select row_id, feature,
           sum(row_weight) over others as others_weight,
           sum(row_weight * (x - centre)) over others / others_weight as shift,
           centre + shift as mean,
           case count(*) over others when 0 then null when 1 then 0 else
               greatest(sum(row_weight * (x - centre) * (x - centre)) over others / others_weight - shift * shift, 0)
           end as variance
    from (select *, quantile_disc(x, 0.5) over (partition by {{ keys | commas }}) as centre from numbers)
    window others as (
        partition by {{ keys | commas }}
        rows between unbounded preceding and unbounded following exclude current row
    )
),
{% endmacro %}
with {{ chain }},
labelled as materialized (
    select *, {{ row }} as row_id, {{ own_class }} as own_class, {{ weight or 1 | double }} as row_weight
    from {{ last }}
),
classes as (
    select own_class as class, count(*) as class_rows, sum(row_weight) as class_weight from labelled group by all
),
{% if categories or bags %}
observed as (
    select row_id, own_class, row_weight, feature, value, sum(amount) as amount
    from (
{% if categories %}
        select row_id, own_class, row_weight, {{ engine.unzip(words("feature", "value", "amount"), [
            engine.integers(categories | map(attribute="feature") | list),
            engine.list(categories | map(attribute="value")),
            engine.list(categories | map(attribute="amount"))]) }}
        from labelled
{% endif %}
{% for bag in bags %}
{% if categories or not loop.first %}
        union all
{% endif %}
        select row_id, own_class, row_weight, {{ bag.feature | integer }} as feature, value, 1e0 as amount from ({{ bag.tokens }})
{% endfor %}
    )
    where value is not null and amount is not null
    group by all
),
cells as (
    select feature, value, own_class as class, sum(row_weight * amount) as cell_weight from observed group by all
),
vocabulary as (
    select feature, value, count(*) as value_rows, sum(row_weight * amount) as value_weight from observed group by all
),
class_sums as (
    select feature, class, sum(cell_weight) as class_sum from cells group by all
),
feature_sums as (
    select feature, count(*) as values_seen, sum(value_weight) as feature_sum from vocabulary group by all
),
shares as (
    -- A value that only this row has leaves the vocabulary with it, unless the values are fixed.
    select *,
           {{ engine.item(engine.integers(fixed_sizes), word("feature")) }} as fixed_size,
           fixed_size = 0 and value_rows = 1 as is_unseen,
           row_weight * amount as own,
           sum(row_weight * amount) over (partition by row_id, feature) as own_total,
           count_if(is_unseen) over (partition by row_id, feature) as values_lost
    from observed
    join vocabulary using (feature, value)
),
remaining as (
    select row_id, classes.class, feature, amount,
           {{ engine.item(engine.integers(complements), word("feature")) }} = 1 as complement,
           greatest(coalesce(cell_weight, 0) - if(classes.class = own_class, own, 0), 0) as weight,
           greatest(coalesce(class_sum, 0) - if(classes.class = own_class, own_total, 0), 0) as class_total,
           greatest(value_weight - own, 0) as value_total,
           greatest(feature_sum - own_total, 0) as overall_total,
           if(fixed_size > 0, fixed_size, values_seen - values_lost) as distinct_values
    from shares
    join feature_sums using (feature)
    cross join classes
    left join cells using (feature, value, class)
    left join class_sums using (feature, class)
    where distinct_values > 0{% if not smooth_unseen %} and not is_unseen{% endif +%}
),
{% endif %}
{% if numbers %}
numbers as (
    from (
        select row_id, own_class, row_weight, {{ engine.unzip(words("feature", "distribution", "x"), [
            engine.integers(numbers | map(attribute="feature") | list),
            engine.strings(numbers | map(attribute="distribution") | list),
            engine.list(numbers | map(attribute="x"))]) }}
        from labelled
    )
    where x is not null
),
{{ moments_of_others(word("in_own_class"), words("feature", "own_class")) }}
{{- moments_of_others(word("in_column"), words("feature")) }}
whole_classes as (
    select feature, own_class as class, any_value(centre) + sum(row_weight * (x - centre)) / sum(row_weight) as whole_mean,
           sum(row_weight * (x - centre) * (x - centre)) / sum(row_weight) - pow(sum(row_weight * (x - centre)) / sum(row_weight), 2) as whole_variance
    from (select *, quantile_disc(x, 0.5) over (partition by feature, own_class) as centre from numbers)
    group by all
),
moments as (
    select row_id, classes.class, feature, distribution, x,
           if(classes.class = own_class, in_own_class.mean, whole_mean) as class_mean,
           if(classes.class = own_class, in_own_class.variance, whole_variance) as class_variance,
           in_column.mean as overall_mean, in_column.variance as overall_variance
    from numbers
    join in_own_class using (row_id, feature)
    join in_column using (row_id, feature)
    cross join classes
    left join whole_classes using (feature, class)
),
densities as (
    select row_id, class, feature, distribution, x, {{ densities.parameters(distributions) }} as parameters
    from (select *, {{ formulas.floored_moments(variance_floor, distributions, words("row_id", "feature"), capped_floor) }} from moments where {{ formulas.varies() }})
),
{% endif %}
terms as (
    select row_id, class, 0e0 as term, null::integer as feature from labelled cross join classes
{% if categories or bags %}
    union all
    select row_id, class, amount * {{ formulas.log_probability(alpha) }}, feature from remaining
{% endif %}
{% for name, distribution in distributions.items() %}
    union all
    select row_id, class, {{ distribution.log_density(word("x"), *listed_parameters(distribution)) }}, feature
    from densities
    where distribution = {{ name | string }}
{% endfor %}
),
likelihoods as (
    select row_id, class, coalesce(sum(least(greatest(term, {{ log_zero | double }}), {{ (-log_zero) | double }})
               * {{ engine.item(engine.doubles(feature_weights), word("feature")) }}), 0) as log_likelihood
    from terms
    group by all
),
posteriors as (
    select row_id, class, log_likelihood,
           case when class = own_class and class_rows = 1 then {{ log_zero | double }}
{% if priors %}
                else {{ engine.item(engine.doubles(priors), word("class")) }}
{% else %}
                else ln(class_weight - if(class = own_class, row_weight, 0))
{% endif %}
           end as log_prior
    from likelihoods
    join (select row_id, own_class, row_weight from labelled) using (row_id)
    join classes using (class)
),
summed as (
    -- Where every class has zero likelihood, the priors decide.
    select row_id, if(max(log_prior + log_likelihood) > {{ impossible | double }},
                      list(log_prior + log_likelihood order by class asc), list(log_prior order by class asc)) as scores
    from posteriors
    group by row_id
)
select __nb_input.*, summed.scores as {{ scores_name | identifier }}
from __nb_input
join summed on summed.row_id = __nb_input.{{ row_name | identifier }}
