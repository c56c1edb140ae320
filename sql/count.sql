-- Everything that a model learns from rows, in one statement. Each result row is one `part`:
--   class       a class's rows and weight. A NULL class is the rows without a label.
--   count       the rows (or tokens) and the weight of a feature's value in a class
--   moment      a number's count, weight, mean and centred sum of squares (m2) in a class
--   unreadable  a column, and one of its values that could not be read
{% macro by() %}{{ label }}{% if fold %}, {{ fold }}{% endif %}{% endmacro %}
{% macro weighed(amount) %}{% if weight %}{{ weight }} * {% endif %}{{ amount }}{% endmacro %}
{% macro weight_of_rows() %}{% if weight %}sum({{ weight }}){% else %}{{ engine.double(row_count()) }}{% endif %}{% endmacro %}
{% macro row_count() %}count(*){% endmacro %}
{% macro each(stem, items) %}{{ engine.list(numbered(stem, items | length)) }}{% endmacro %}
{% macro place() %}{{ fold or 0 | integer }} as fold, {{ label_name }} as class{% endmacro %}
{% set no_text = engine.text(word("null")) %}
{% set no_number = engine.double(word("null")) %}
with {{ chain }},
counted_rows as (
    select * from {{ last }}{% if weight %} where {{ weight }} > 0{% endif +%}
),
{% for group in categories %}
categories_{{ loop.index | integer }} as (
    select {{ by() }}, {{ group | map(attribute="key") | commas }},
           count(*) as n, {{ weight_of_rows() }} as weight
    from counted_rows
    group by grouping sets (
{% for category in group %}
        ({{ by() }}, {{ category.key }}){% if not loop.last %},{% endif +%}
{% endfor %}
    )
),
{% endfor %}
{% for bag in bags %}
tokens_{{ loop.index | integer }} as (
    select {{ by() }}, value, count(*) as n, {{ weight_of_rows() }} as weight
    from ({{ bag.tokens }}) as token_rows
    group by {{ by() }}, value
),
{% endfor %}
{% for group in amounts %}
amounts_{{ loop.index | integer }} as (
    select {{ by() }},
{% for amount in group %}
           count({{ amount.x }}) as n_{{ loop.index | integer }}, sum({{ weighed(amount.x) }}) as weight_{{ loop.index | integer }}{% if not loop.last %},{% endif +%}
{% endfor %}
    from counted_rows
    group by {{ by() }}
),
{% endfor %}
{% for group in numbers %}
{% set group_number = loop.index | integer %}
-- Squares are summed around a centre near the data, since raw sums of squares cancel.
{% if not group[0].centre %}
centres_{{ group_number }} as (
    select {{ label }} as centred_class,
{% for number in group %}
           sum({{ weighed(number.x) }}) / sum(case when {{ number.x }} is not null then {{ weight or 1 | integer }} end) as centre_{{ loop.index | integer }}{% if not loop.last %},{% endif +%}
{% endfor %}
    from counted_rows
    group by {{ label }}
),
{% endif %}
deviations_{{ group_number }} as (
    select {{ by() }}{% if weight %}, {{ weight }}{% endif %}
{%- for number in group %},
           {{ number.x }} - {{ number.centre or word("centre", loop.index) }} as d_{{ loop.index | integer }}
{%- if not number.centre %}, centre_{{ loop.index | integer }}{% endif %}
{%- endfor +%}
    from counted_rows
{% if not group[0].centre %}
    join centres_{{ group_number }} on centred_class = {{ label }}
{% endif %}
),
sums_{{ group_number }} as (
    select {{ by() }}
{%- for number in group %}
{% set i = loop.index | integer %}
{% set d = word("d", loop.index) %},
           count({{ d }}) as n_{{ i }}, sum({{ weighed(d) }}) as sum_{{ i }}, sum({{ weighed(d) }} * {{ d }}) as squares_{{ i }}
{%- if weight %}, sum(case when {{ d }} is not null then {{ weight }} end) as weight_{{ i }}{% endif %}
{%- if not number.centre %}, min(centre_{{ i }}) as centre_{{ i }}{% endif %}
{%- endfor +%}
    from deviations_{{ group_number }}
    group by {{ by() }}
),
{% endfor %}
{% if checks %}
checks as (
    select
{% for check in checks %}
        min({{ check.problem }}) as problem_{{ loop.index | integer }}{% if not loop.last %},{% endif +%}
{% endfor %}
    from {{ last }}
),
{% endif %}
class_rows as (
    select {{ by() }}, count(*) as n, {{ weight_of_rows() }} as weight
    from counted_rows
    group by {{ by() }}
),
named_counts as (
    select 'class' as part, {{ place() }}, {{ no_text }} as feature, {{ no_text }} as value, n, weight
    from class_rows
{% for group in categories %}
    union all
    select 'count', {{ place() }},
           case
{% for category in group %}
               when {{ category.key }} is not null then {{ category.feature | string }}
{% endfor %}
           end,
           case
{% for category in group %}
               when {{ category.key }} is not null then {{ category.name }}
{% endfor %}
           end,
           n, weight
    from categories_{{ loop.index | integer }}
{% endfor %}
{% for bag in bags %}
    union all
    select 'count', {{ place() }}, {{ bag.feature | string }}, value, n, weight
    from tokens_{{ loop.index | integer }}
{% endfor %}
{% for group in amounts %}
    union all
    select 'count', {{ place() }},
           {{ engine.unzip(words("feature", "value", "n", "weight"), [
               engine.list(group | map(attribute="feature") | map("string")),
               engine.list(group | map(attribute="column") | map("string")),
               each("n", group), each("weight", group)]) }}
    from amounts_{{ loop.index | integer }}
{% endfor %}
)
select part, fold, class, feature, value, cast(sum(n) as bigint) as n, sum(weight) as weight,
       {{ no_number }} as mean, {{ no_number }} as m2
from named_counts
where part = 'class' or (class is not null and value is not null and n > 0)
group by part, fold, class, feature, value
{% for group in numbers %}
union all
select 'moment', fold, class, feature, {{ no_text }}, n, weight,
       centre + total / weight, greatest(squares - total * total / weight, 0)
from (
    select {{ place() }},
           {{ engine.unzip(words("feature", "n", "weight", "centre", "total", "squares"), [
               engine.list(group | map(attribute="feature") | map("string")),
               each("n", group), each("weight" if weight else "n", group),
               engine.list(group | map(attribute="centre")) if group[0].centre else each("centre", group),
               each("sum", group), each("squares", group)]) }}
    from sums_{{ loop.index | integer }}
) as moment_rows
where class is not null and n > 0
{% endfor %}
{% if checks %}
union all
select 'unreadable', 0, {{ no_text }}, feature, value, 0, 0, {{ no_number }}, {{ no_number }}
from (
    select {{ engine.unzip(words("feature", "value"), [
               engine.list(checks | map(attribute="column") | map("string")), each("problem", checks)]) }}
    from checks
) as problem_rows
where value is not null
{% endif %}
{% if most_rows %}
limit {{ most_rows | integer }}
{% endif %}
