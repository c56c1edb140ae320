-- Why each row got its prediction: each feature's evidence for that class against the runner-up,
--   weight * (ln P(value | prediction) - ln P(value | runner-up)).
-- With the prior's row, they add up to the log odds of the one class against the other.
with {{ chain }},
{% if bags %}
token_reasons as (
    select __nb_row, list({'feature': feature, 'value': value, 'evidence': evidence} order by feature asc, value asc) as tokens
    from (
{% for bag in bags %}
        select __nb_row, {{ bag.feature | string }} as feature, token_rows.value, sum({{ bag.evidence }}) as evidence
        from ({{ bag.tokens }}) as token_rows
        left join {{ bag.joined.name }} on {{ bag.joined.condition }}
        where {{ bag.joined.addends.values() | first }} is not null
        group by all{% if not loop.last +%}
        union all{% endif +%}
{% endfor %}
    )
    group by __nb_row
),
{% endif %}
listed as (
    select *, {{ prior }} as prior,
           [{% for reason in reasons %}{{ reason.evidence }}{% if not loop.last %},
            {%+ endif %}{% endfor %}]::double[]{% if bags %} || coalesce([token.evidence for token in tokens], []){% endif %} as of_features
    from {{ last }}{% if bags %} left join token_reasons using (__nb_row){% endif +%}
),
completed as (
{% if log_odds %}
    -- Each class was scored against its own "rest", and normalising those moved the odds.
{% endif %}
    select *, of_features || [prior{% if log_odds %}, {{ log_odds }} - prior - coalesce(list_sum(of_features), 0){% endif %}] as amounts
    from listed
),
ranked as (
    -- Each row's reasons are sorted within the row, so that the rows themselves can stream.
    select *, unnest(if(
        {{ top }} is null,
        list_grade_up([-abs(amount) for amount in amounts], 'asc'),
        list_grade_up([-abs(amount) for amount in of_features], 'asc')[:coalesce({{ top }}, 0)]
    )) as place{% if is_reordered %}, generate_subscripts(amounts, 1) as strength{% endif +%}
    from completed
)
select
    __nb_row as "row",
    {{ scoring.label(best, classes, label_type) }} as prediction,
    case place - len(of_features) when 1 then '(prior)' when 2 then '(one against all)' else
        coalesce({{ engine.item(engine.strings(reasons | map(attribute="feature") | list), word("place")) }}::varchar{% if bags %}, tokens[place - {{ reasons | length | integer }}].feature{% endif %})
    end as feature,
    case place when 0 then null::varchar
{% for reason in reasons %}
        when {{ loop.index | integer }} then {{ reason.value }}
{% endfor %}
{% if bags %}
        else tokens[place - {{ reasons | length | integer }}].value
{% endif %}
    end as value,
    if(abs(amounts[place]) > 1e270, amounts[place] * 1e300, amounts[place]) as evidence,  -- ln 0
    {{ scoring.label(second, classes, label_type) }} as runner_up
from ranked
{% if is_reordered %}
where place is not null
order by __nb_row asc, strength asc
{% endif %}
