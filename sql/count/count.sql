{% import "count/shared.sql" as shared with context %}
{% import "count/categories.sql" as by_category with context %}
{% import "count/bags.sql" as by_token with context %}
{% import "count/moments.sql" as by_moment with context %}
-- Everything that a model learns from rows, in one statement. Each result row is one `part`:
--   class       a class's rows and weight. A NULL class is the rows without a label.
--   count       the rows (or tokens) and the weight of a feature's value in a class
--   moment      a number's count, weight, mean and centred sum of squares (m2) in a class
--   unreadable  a column, and one of its values that could not be read
{% set no_text, no_number = engine.text(word("null")), engine.double(word("null")) %}
with {{ chain }},
counted_rows as {% if rescan %}not materialized {% endif %}(
    select * from {{ last }}{% if weight %} where {{ weight }} > 0{% endif +%}
),
class_rows as (
    select {{ shared.keys() }}, {{ shared.totals() }} from counted_rows group by {{ shared.keys() }}
),
{% for batch in side_by_side %}
{{ by_category.side_by_side(batch, loop.index) }},
{% endfor %}
{% for group in stacked %}
{{ by_category.stacked(group, loop.index) }},
{% endfor %}
{% for bag in bags %}
{{ by_token.tokens(bag, loop.index) }},
{% endfor %}
{% for group in amounts %}
{{ by_token.amounts(group, loop.index) }},
{% endfor %}
{% for group in numbers %}
{{ by_moment.sums(group, loop.index) }},
{% endfor %}
named_counts as (
    select 'class' as part, {{ shared.place() }}, {{ no_text }} as feature, {{ no_text }} as value, n, weight
    from class_rows
{% for batch in side_by_side %}
    union all
    {{ by_category.named_side_by_side(batch, loop.index) }}
{% endfor %}
{% for group in stacked %}
    union all
    {{ by_category.named_stacked(group, loop.index) }}
{% endfor %}
{% for bag in bags %}
    union all
    {{ by_token.named_tokens(bag, loop.index) }}
{% endfor %}
{% for group in amounts %}
    union all
    {{ by_token.named_amounts(group, loop.index) }}
{% endfor %}
)
select part, fold, class, {{ engine.bytewise(word("feature")) }} as feature, {{ engine.bytewise(word("value")) }} as value, cast(sum(n) as bigint) as n, sum(weight) as weight,
       {{ no_number }} as mean, {{ no_number }} as m2
from named_counts
-- As one CASE on n, this cannot be pushed below the grouping, where it would run for every row.
where case when n > 0 then part = 'class' or (class is not null and value is not null) end
group by part, fold, class, {{ engine.bytewise(word("feature")) }}, {{ engine.bytewise(word("value")) }}
{% for group in numbers %}
union all
{{ by_moment.moments(group, loop.index) }}
{% endfor %}
{% if checks %}
union all
select 'unreadable', 0, {{ no_text }}, feature, value, 0, 0, {{ no_number }}, {{ no_number }}
from (
    select {{ engine.unzip(words("feature", "value"), [engine.strings(checks | list), shared.each("problem", checks)]) }}
    from (
{% with chain = none %}{% include "count/check.sql" %}{% endwith +%}
    ) as checked
) as problems
where value is not null
{% endif %}
{% if most_rows %}
limit {{ most_rows | integer }}
{% endif %}
