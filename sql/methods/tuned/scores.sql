-- What each value adds to each class's score: the sum, over its feature's smoothings, of
--   factor * ln((observed + pseudo_weight) / (expected + pseudo_weight))
-- or of factor times a straight line. The factors were fitted once, and the counts are new.
with smoothings(feature, smoothing, factor, pseudo_weight, spread, is_line) as (values
{% for row in smoothings %}
    ({{ row.feature | string }}, {{ loop.index | integer }}, {{ row.factor | double }}, {{ row.pseudo_weight | double }}, {{ row.spread | double }}, {{ word("true" if row.is_line else "false") }}){% if not loop.last %},{% endif +%}
{% endfor %}
),
-- For each part of a feature: how many categories it has, and how many of those are ranges.
features(feature, shape, min_rows, carried, sizes, ranges, coded_values) as (values
{% for row in features %}
    ({{ row.feature | string }}, {{ row.shape | string }}, {{ row.min_rows | integer }}, {{ row.carried | double }}, {{ engine.integers(row.sizes) }}, {{ engine.integers(row.ranges) }}, {{ engine.strings(row.coded_values) }}::varchar[]){% if not loop.last %},{% endif +%}
{% endfor %}
),
counts as {{ counts }},
coded as (
    select feature, value,
           list_transform(sizes, lambda size, part: (code // coalesce(list_product(sizes[part + 1:]), 1)::integer % size)::varchar) as places
    from (select feature, sizes, unnest(coded_values) as value, unnest(range(len(coded_values))) as code from features)
),
-- Every value in every class. `places` has the value's category in each part.
cells as (
    select feature, value, class, ranges, coalesce(counts.weight, 0) as weight,
           coalesce(places, if(shape = 'crossed', string_split(value, {{ separator | string }}), [value])) as places,
           -- A bag's classes have shares of its tokens, and not of the rows.
           if(shape = 'bag', sum(counts.weight) over (partition by feature, class) / sum(counts.weight) over (partition by feature),
              classes.weight / (select sum(weight) from {{ classes }})) as class_share
    from (select distinct feature, value from counts)
    join features using (feature)
    left join coded using (feature, value)
    cross join {{ classes }} as classes
    left join counts using (feature, value, class)
),
parts as (
    select *, unnest(range(1, len(places) + 1)) as part from cells where len(places) > 1
),
-- Part 0 is the feature itself. A combination also has the counts of each part alone.
lent_0 as (
    select smoothing, spread, part, ranges, places, class, class_share, sum(weight) as weight
    from (
        select feature, 0 as part, ranges, places, class, class_share, weight from cells
        union all
        select feature, part, [ranges[part]], [places[part]], class, class_share, weight from parts
    )
    join smoothings using (feature)
    where not is_line
    group by all
),
{% for axis in range(1, most_parts + 1) %}
{% set at = axis | integer %}
{% if loop.first %}
-- Each range lends a fading share of its counts to its neighbours, along one part at a time.
{% endif %}
lent_{{ at }} as (
    select smoothing, spread, part, ranges, class, class_share,
           list_transform(places, lambda place, axis: if(axis = {{ at }} and lends, other::varchar, place)) as places,
           sum(weight * if(lends, exp(-abs(other - own) / (spread * ranges[{{ at }}])), 1)) as weight
    from (
        select *, try_cast(places[{{ at }}] as integer) as own,
               spread > 0 and own < ranges[{{ at }}] and ranges[{{ at }}] <= {{ (most_cuts + 1) | integer }} as lends,
               unnest(range(if(lends, ranges[{{ at }}], 1))) as other
        from lent_{{ (axis - 1) | integer }}
    )
    group by all
),
{% endfor %}
expectations as (
    select smoothing, part, places, class, weight as observed,
           coalesce(class_share, 0) * sum(weight) over (partition by smoothing, part, places) as expected
    from lent_{{ most_parts | integer }}
),
-- A combination expects what its parts say alone, so that it adds only the rest.
known as (
    select smoothing, value, parts.class, product((observed + pseudo_weight) / (expected + pseudo_weight)) as ratio
    from parts
    join smoothings using (feature)
    join expectations using (smoothing, part, class)
    where expectations.places[1] = parts.places[part]
    group by all
),
-- The normal score of each range's rank, by Tukey's formula.
ranked as (
    select smoothing, value, class, weight, pseudo_weight,
           sum(weight) over (partition by smoothing) + 2 * pseudo_weight as total,
           (sum(weight) over (partition by smoothing order by places[1]::integer asc)
               - sum(weight) over (partition by smoothing, value) / 2 + pseudo_weight) / total as rank
    from cells
    join smoothings using (feature)
    where is_line and try_cast(places[1] as integer) < ranges[1]
),
centred as (
    select *, normal - sum(weight * normal) over (partition by smoothing) / total as z
    from (select *, 4.91e0 * (rank ** 0.14e0 - (1 - rank) ** 0.14e0) as normal from ranked)
),
means as (
    select *, sum(weight * z) over own / (sum(weight) over own + pseudo_weight) as mean
    from centred
    window own as (partition by smoothing, class)
),
evidence as (
    select smoothing, value, class, ln((observed + pseudo_weight) / (expected * coalesce(ratio, 1) + pseudo_weight)) as evidence
    from cells
    join smoothings using (feature)
    join (from expectations where part = 0) using (smoothing, places, class)
    left join known using (smoothing, value, class)
    union all
    select smoothing, value, class,
           mean * (z - mean / 2) * total / (sum(weight * z * (z - mean)) over (partition by smoothing) + 2 * pseudo_weight)
    from means
)
-- Some features also carry a share of each class's offset.
select feature, value, class, carried * offsets.amount + coalesce(sum(factor * evidence), 0) as score
from cells
join features using (feature)
join (select unnest({{ engine.strings(labels) }}) as class, unnest({{ engine.doubles(offsets) }}) as amount) as offsets using (class)
join smoothings using (feature)
left join evidence using (smoothing, value, class)
join (select feature, value, sum(n) as value_rows from counts group by all) using (feature, value)
where min_rows = 1 or value_rows >= min_rows
group by feature, value, class, carried, offsets.amount
