-- Why each row got its prediction: how much each answer on its path moved
--   P(prediction) - P(runner-up).
-- With the prior's row, they add up to that margin. A forest's paths are summed by column.
with recursive {{ chain }},
nodes as (
    select {{ engine.unzip(words("node", "parent", "feature", "answer"), [
        engine.count_to(parents | length | integer), engine.integers(parents),
        engine.strings(features), engine.strings(answers)]) }}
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
    select __nb_row, best, second, step, feature, answer,
           list_inner_product(
               list_transform(list_select({{ engine.doubles(shares) }}, [
                   (best - 1) * {{ parents | length | integer }} + node,
                   (second - 1) * {{ parents | length | integer }} + node,
                   if(parent > 0, (best - 1) * {{ parents | length | integer }} + parent, 0),
                   if(parent > 0, (second - 1) * {{ parents | length | integer }} + parent, 0)
               ]), lambda share: coalesce(share, 0)),
               [1e0, -1e0, -1e0, 1e0]
           ) as evidence
    from paths
    join nodes using (node)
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
{% with explained = word("reasons") %}
{% include "explain_output.sql" %}
{% endwith %}
