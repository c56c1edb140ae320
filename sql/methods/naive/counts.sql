{% import "methods/naive/formulas.sql" as formulas %}
-- Smoothed ln P(value | class), for every value and every class. A NULL value stands for any
-- value that was not seen.
--   ln((weight + alpha) / (class total + alpha * distinct values))
-- The totals and the distinct values are those of the feature's dictionary: its own, or shared.
with vocabulary as (
    select feature, value, sum(weight) as value_total
    from {{ counts }} as counts
    join {{ features }} as features using (feature)
    group by feature, value, min_count
    having min_count = 1 or sum(weight) >= min_count
    union all
    select feature, null, 0 from {{ features }} as features
),
cells as (
    select feature, dictionary, complement, vocabulary.value, classes.class, value_total,
           coalesce(counts.weight, 0) as weight
    from vocabulary
    join {{ features }} as features using (feature)
    cross join {{ classes }} as classes
    left join {{ counts }} as counts using (feature, value, class)
),
totals as (
    select dictionary, class, sum(weight) as class_total, sum(value_total) as overall_total,
           count(value) as distinct_values
    from cells
    group by dictionary, class
)
select
    feature, value, class,
    {{ formulas.log_probability(alpha) }} as log_probability
from cells
join totals using (dictionary, class)
where distinct_values > 0
