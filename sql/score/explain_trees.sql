-- Why each row got its prediction: how much each answer on its path moved
--   P(prediction) - P(runner-up).
-- With the prior's row, they add up to that margin. A forest's paths are summed by column.
with recursive {{ chain }},
nodes as materialized (
    select {{ engine.unzip(words("node", "parent", "feature", "answer"), [
        engine.count_to(parents | length | integer), engine.integers(parents),
        engine.strings(features), engine.strings(answers)]) }},
           unnest({{ shares | json | string }}::double[][]) as shares
),
paths as (
    select __nb_row, {{ best }} as best, {{ second }} as second, 0 as step,
           unnest([{% for end, leaf in ends %}{{ end | integer }} - {{ leaf }}{% if not loop.last %}, {% endif %}{% endfor %}]) as node
    from {{ last }}
    union all
    select __nb_row, best, second, step - 1, parent
    from paths
    join nodes using (node)
    where parent > 0
),
moves as (
    select __nb_row, best, second, step, nodes.feature, nodes.answer,
           nodes.shares[best] - nodes.shares[second] - coalesce(above.shares[best] - above.shares[second], 0) as evidence
    from paths
    join nodes using (node)
    left join nodes as above on above.node = nodes.parent
),
reasons as (
{% if by_step %}
    select __nb_row, best, second, step, feature, nullif(answer, '') as value, evidence from moves
{% else %}
    select summed.*, case feature when '(prior)' then null
{% for name, value in readings.items() %}
        when {{ name | string }} then {{ value }}
{% endfor %}
    end as value
    from (select __nb_row, best, second, feature, sum(evidence) as evidence from moves group by all) as summed
    join {{ last }} using (__nb_row)
{% endif %}
),
explanations as (
    select
        __nb_row as "row",
        {{ scoring.label(word("best"), classes, label_type) }} as prediction,
        feature,
        value,
        evidence,
        {{ scoring.label(word("second"), classes, label_type) }} as runner_up{% if by_step %},
        step{% endif +%}
    from reasons
    where {{ top }} is null or feature <> '(prior)'
)
select *{% if by_step %} exclude (step){% endif %} from explanations
qualify {{ top }} is null or row_number() over (partition by "row" order by abs(evidence) desc, feature, value) <= {{ top }}
order by "row", {% if by_step %}step{% else %}abs(evidence) desc, feature, value{% endif %}
