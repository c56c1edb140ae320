{% import "score/reasons.sql" as list %}
-- Why each row got its prediction: each column's evidence for that class against the runner-up,
--   the sum, over the column's views, of score(value, prediction) - score(value, runner-up).
-- With the prior's row, they add up to the log odds of the one class against the other.
with {{ chain }},
{{ list.listed(reasons, last, words("__nb_row")) }},
completed as (
{% if log_odds %}
    -- Each class was scored against its own "rest", and normalising those moved the odds.
{% endif %}
    select *, {{ prior }} as prior,
           amounts || [prior{% if log_odds %}, {{ log_odds }} - prior - coalesce(list_sum(amounts), 0){% endif %}] as with_prior,
           len(amounts) + 1 as prior_place
    from listed
),
sized as (
    -- With `top`, the prior is not among the reasons. A reason of size 0 never is.
    select *, [abs(amount) for amount in if({{ top }} is null, with_prior, amounts)] as sizes from completed
),
ranked as (
    -- Each row's reasons are sorted within the row, so that the rows themselves can stream. A few
    -- are found four times as fast by their sizes, of which only equal ones need a second search.
    select *, case
        when {{ top }} <= 10 then invoke(lambda largest: list_transform(largest, lambda size, rank:
            case when rank = list_position(largest, size) then list_position(sizes, size)
                 else [candidate for candidate in generate_series(1, len(sizes)) if sizes[candidate] = size][rank - list_position(largest, size) + 1] end),
            list_filter(list_aggregate(sizes, 'max', least({{ top }}, 10)), lambda size: size > 1e-12))
        else list_filter(list_grade_up(sizes, 'desc'), lambda candidate: sizes[candidate] > 1e-12 or candidate = prior_place)[:coalesce({{ top }}, -1)]
    end as strongest
    from sized
),
placed as (
    -- Where no column says anything, the prior is the reason.
    select *, if(len(strongest) > 0, strongest, [prior_place]) as places,
           unnest(places) as place{% if is_reordered %}, generate_subscripts(places, 1) as strength{% endif +%}
    from ranked
)
select
    {{ keys }}.*,
    {{ scoring.label(best, classes, label_type) }} as prediction,
    case place - prior_place when 0 then '(prior)' when 1 then '(one against all)' else
        {{ list.feature(reasons) }}
    end as feature,
    {{ list.value(reasons) }} as value,
    with_prior[place] * if(abs(with_prior[place]) > 1e270, 1e300, 1) as evidence,  -- ln 0
    {{ scoring.label(second, classes, label_type) }} as runner_up
from placed
{% if is_reordered %}
order by __nb_row asc, strength asc
{% endif %}
