-- Why each row got its prediction: how much each answer on its path moved
--   P(prediction) - P(runner-up).
-- With the prior's row, they add up to that margin. A forest's paths are summed by column.
with recursive {{ chain }},
explained as materialized (
    select __nb_row, {{ keys }} as keys, {{ best }} as best, {{ second }} as second, {{ leaves }} as leaves,
           {{ engine.list(readings) }}::varchar[] as readings
    from {{ last }}
),
-- A split is known by its position, and a leaf by minus its number. A node's mix is its weight in
-- each class, which many nodes have in common.
nodes as materialized (
    select node, mix, (place - 1) % len(asked) as parent, asked[parent + 1] as asked{% if answers is not none %}, answer{% endif +%}
    from (
        select unnest(children) as node, generate_subscripts(children, 1) as place,
               unnest({{ engine.integers(child_mixes) }}) as mix
{%- if answers is not none %},
               unnest({{ engine.strings(answers) }}::varchar[]) as answer
{%- endif +%}
        from (select {{ engine.integers(children) }} as children)
    ), (select {{ engine.integers(asked) }} as asked)
    union all by name
    select unnest({{ engine.integers(roots) }}) as node, unnest({{ engine.integers(root_mixes) }}) as mix, 0 as asked
),
shares as materialized (
    select mix, class, weight / sum(weight) over (partition by mix) / {{ trees | integer }} as share
    from (
        select unnest({{ engine.integers(mixes.mix) }}) as mix,
               unnest({{ engine.integers(mixes.class) }}) as class,
               unnest({{ engine.doubles(mixes.weight) }}) as weight
    )
),
reached as not materialized (
    select __nb_row, best, second, unnest(leaves) as leaf from explained
),
-- From each leaf up to its root, once for each pair of classes that is compared there.
paths as (
    select distinct leaf, best, second, -leaf as node, 0 as step from reached
    union all
    select leaf, best, second, parent, step - 1
    from paths
    join nodes using (node)
    where parent is not null
),
margins as materialized (
    select compared.*, parent, asked{% if answers is not none %}, answer{% endif %},
           coalesce(ahead.share, 0) - coalesce(behind.share, 0) as margin
    from (select distinct node, best, second from paths) as compared
    join nodes using (node)
    left join shares as ahead on ahead.mix = nodes.mix and ahead.class = best
    left join shares as behind on behind.mix = nodes.mix and behind.class = second
),
moves as (
    select here.*, here.margin - coalesce(above.margin, 0) as evidence
    from margins as here
    left join margins as above on above.node = here.parent and above.best = here.best and above.second = here.second
),
by_leaf as (
    select leaf, best, second, asked{% if answers is not none %}, step, answer{% endif %}, sum(evidence) as evidence
    from paths
    join moves using (node, best, second)
    group by all
),
by_row as (
    select __nb_row, asked{% if answers is not none %}, step, answer{% endif %}, sum(evidence) as evidence
    from reached
    join by_leaf using (leaf, best, second)
    group by all
),
reasons as (
    select
        __nb_row,
        keys,
        {{ scoring.label(word("best"), classes, label_type) }} as prediction,
        if(asked = 0, '(prior)', ({{ engine.strings(columns) }}::varchar[])[asked]) as feature,
        {% if answers is none %}readings[asked]{% else %}answer{% endif %} as value,
        evidence,
        {{ scoring.label(word("second"), classes, label_type) }} as runner_up,
        row_number() over (partition by __nb_row order by asked = 0 and {{ top }} is not null asc, round(abs(evidence), 12) desc, asked asc) as strength,
        {% if answers is none %}strength{% else %}step{% endif %} as place
    from by_row
    join explained using (__nb_row)
    where asked = 0 or abs(evidence) > 1e-12
)
select keys.*, prediction, feature, value, evidence, runner_up
from reasons
-- Where no column says anything, the prior is the reason.
where {{ top }} is null or strength <= if(feature = '(prior)', 1, {{ top }})
order by __nb_row asc, place asc
