-- The metrics of `evaluate`, as (metric, value). Those of a class are the positive class's, or
-- without one the mean over classes. A label that was never seen in training has probability 0.
with {{ chain }},
judged as materialized (
    select {{ label }} as label, {{ actual }} as actual, __nb_predicted as predicted, __nb_shares as shares, __nb_weight as weight
    from {{ last }}
    where {{ label }} is not null and __nb_weight > 0
),
overall as (
    select count(*) as n, sum(weight) as total,
           coalesce(sum(weight) filter (actual = predicted), 0) / total as accuracy,
           -sum(weight * ln(greatest(coalesce(shares[actual], 0), 2.220446049250313e-16))) / total as log_loss,
           sum(weight * (list_dot_product(shares, shares) - 2 * coalesce(shares[actual], 0) + 1)) / total{% if classes == 2 %} / 2{% endif %} as brier
    from judged
),
calibration as (
    select sum(abs(gap)) as gaps
    from (
        select sum(weight * (shares[watched] - (actual is not distinct from watched)::integer)) as gap
        from (select *, coalesce({{ positive }}, predicted) as watched from judged)
        group by greatest(ceil(shares[watched] * 10), 1)
    )
),
confusion as (
    select coalesce(actual, -dense_rank() over (order by label asc)) as actual, predicted, sum(weight) as weight
    from judged
    group by label, judged.actual, predicted
),
classes as (
    select class, coalesce(sum(weight) filter (actual = class), 0) as own, coalesce(sum(weight) filter (predicted = class), 0) as flagged,
           coalesce(sum(weight) filter (actual = class and predicted = class), 0) as hits,
           coalesce(sum(weight) filter (actual <> class and predicted <> class), 0) as rejections,
           coalesce(sum(weight) filter (actual <> class), 0) as others, coalesce(sum(weight) filter (predicted <> class), 0) as denied
    from (select unnest({{ engine.count_to(classes | integer) }}) as class union select actual from confusion)
    cross join confusion
    group by class
),
ranked as (
    select *, sum(own) over downwards as own_above, sum(others) over downwards as others_above
    from (
        select class, shares[class] as score, coalesce(sum(weight) filter (actual = class), 0) as own,
               coalesce(sum(weight) filter (actual is distinct from class), 0) as others
        from judged, unnest(if({{ positive }} is null, {{ engine.count_to(classes | integer) }}, [{{ positive }}])) as watched(class)
        group by class, score
    )
    window downwards as (partition by class order by score desc)
),
areas as (
    select class, sum(others * (own_above - own / 2)) / nullif(sum(own) * sum(others), 0) as auc,
           sum(own * own_above / (own_above + others_above)) / nullif(sum(own), 0) as pr_auc
    from ranked
    group by class
),
metrics as (
    select n::double as "rows", accuracy,
           (select avg(hits / nullif(own, 0)) from classes) as balanced_accuracy,
           (accuracy - chance) / nullif(1 - chance, 0) as kappa,
           of_class.auc, of_class.pr_auc, log_loss, brier, gaps / total as calibration_error,
           of_class.* exclude (auc, pr_auc)
    from overall, calibration,
         (select sum(own * flagged) / sum(own) ** 2 as chance from classes),
         (
             select avg(auc) as auc, avg(pr_auc) as pr_auc,
                    avg(hits / nullif(own, 0)) as sensitivity, avg(rejections / nullif(others, 0)) as specificity,
                    avg(hits / nullif(flagged, 0)) as ppv, avg(rejections / nullif(denied, 0)) as npv,
                    avg(2 * hits / nullif(own + flagged, 0)) as f1
             from classes
             left join areas using (class)
             where coalesce(class = {{ positive }}, true)
         ) as of_class
    where if(n > 0, true, error('sqlnb: There are no rows with a label to evaluate on.'))
)
from metrics unpivot include nulls (value for metric in (columns(*)))
