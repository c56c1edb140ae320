{# Each number's mean and centred sum of squares in each class.

   Raw sums of squares cancel, so squares are summed around a centre near the data: one that is
   given, or else each class's own mean, which takes a second pass. #}
{% import "count/shared.sql" as shared with context %}

{% macro sums(numbers, group) -%}
{% set has_centres = numbers[0].centre is not none %}
{% if not has_centres %}
centres_{{ group | integer }} as (
    select {{ label }} as centred_class{% if fold %}, {{ fold }} as centred_fold{% endif %}
{%- for number in numbers %},
           sum({{ shared.weighed(number.x) }}) / sum(case when {{ number.x }} is not null then {{ weight or 1 | integer }} end) as centre_{{ loop.index | integer }}
{%- endfor +%}
    from counted_rows
    group by {{ shared.keys() }}
),
{% endif %}
deviations_{{ group | integer }} as (
    select {{ shared.keys_and_weight() }}
{%- for number in numbers %}
{% set deviation %}{{ number.x }} - {{ number.centre | double if has_centres else word("centre", loop.index) }}{% endset %},
           {{ engine.factor(deviation) }} as d_{{ loop.index | integer }}
{%- if not has_centres %}, centre_{{ loop.index | integer }}{% endif %}
{%- endfor +%}
    from counted_rows
{% if not has_centres %}
    join centres_{{ group | integer }} on centred_class = {{ label }}{% if fold %} and centred_fold = {{ fold }}{% endif +%}
{% endif %}
),
sums_{{ group | integer }} as (
    select {{ shared.keys() }}
{%- for number in numbers %}
{% set i, d = loop.index | integer, word("d", loop.index) %},
           count({{ d }}) as n_{{ i }}, sum({{ shared.weighed(d) }}) as sum_{{ i }}, sum({{ shared.weighed(d) }} * {{ d }}) as squares_{{ i }}
{%- if weight %}, sum(case when {{ d }} is not null then {{ weight }} end) as weight_{{ i }}{% endif %}
{%- if not has_centres %}, min(centre_{{ i }}) as centre_{{ i }}{% endif %}
{%- endfor +%}
    from deviations_{{ group | integer }}
    group by {{ shared.keys() }}
)
{%- endmacro %}

{% macro moments(numbers, group) -%}
{% set centres = numbers | map(attribute="centre") | list %}
select 'moment', fold, class, feature, {{ engine.text(word("null")) }}, n, weight,
       centre + total / weight, greatest(squares - {{ engine.factor(word("total")) }} * total / weight, 0)
from (
    select {{ shared.place() }},
           {{ engine.unzip(words("feature", "n", "weight", "centre", "total", "squares"), [
               engine.strings(numbers | map(attribute="feature") | list),
               shared.each("n", numbers), shared.each("weight" if weight else "n", numbers),
               shared.each("centre", numbers) if centres[0] is none else engine.doubles(centres),
               shared.each("sum", numbers), shared.each("squares", numbers)]) }}
    from sums_{{ group | integer }}
) as moment_rows
where case when n > 0 then class is not null end
{%- endmacro %}
