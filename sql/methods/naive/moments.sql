{% import "methods/naive/formulas.sql" as formulas %}
{% import "features/densities.sql" as densities %}
-- The parameters of each number's distribution in each class. A constant column has no rows.
with anchors as (
    select feature, min(mean) as anchor from {{ moments }} as moments group by feature
),
means as (
    -- Averaging the differences from one class keeps a constant column exactly constant.
    select feature, anchor + sum(weight * (mean - anchor)) / sum(weight) as overall_mean
    from {{ moments }} as moments
    join anchors using (feature)
    group by feature, anchor
),
overall as (
    select feature, overall_mean,
           sum(m2 + weight * (mean - overall_mean) * (mean - overall_mean)) / sum(weight) as overall_variance
    from {{ moments }} as moments
    join means using (feature)
    group by feature, overall_mean
),
by_class as (
    select feature, class, mean as class_mean, m2 / weight as class_variance
    from {{ moments }} as moments
),
floored as (
    select
        feature, class, distribution, overall_mean,
        {{ formulas.floored_moments(variance_floor, distributions, words("feature"), capped_floor) }}
    from overall
    join {{ features }} as features using (feature)
    cross join {{ classes }} as classes
    left join by_class using (feature, class)
    where {{ formulas.varies() }}
)
select
    feature, class, distribution, mean, variance,
    {{ densities.parameters(distributions) }} as parameters
from floored
