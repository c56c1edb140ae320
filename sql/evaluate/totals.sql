{% macro weighed(amount) %}sum({% if weight %}weight * {% endif %}{{ amount }}){% endmacro %}
{% macro place(present) -%}
{% for name in words("fold", "subgroup", "cluster_id") %}{{ engine.double(name if name in present else word("null")) }} as {{ name }}, {% endfor %}
{%- endmacro %}
{# Where scores are too many to keep apart, they are rounded the more finely, the nearer they are to
   the prior. So a weak model's take about as many steps as a strong one's. #}
{% macro moved(p, odds_against) %}ln({{ odds_against }} * ({{ p }} + 1e-290) / (1 - {{ p }} + 1e-17)){% endmacro %}
{% macro distance(moved) %}sign({{ moved }}) * ln(1 + 1000 * abs({{ moved }})){% endmacro %}
{% set is_rounded = groupings[0].steps %}
{% set is_one = rankings | length == 1 %}
{% set no_text, no_number = engine.text(word("null")), engine.double(word("null")) %}
-- All that the metrics need from scored rows, by any fold, subgroup and cluster. Each result row
-- has six amounts, and is of one `part`:
--   0       a label and a prediction: its rows, their weight, the squares of that, and their
--           log loss and Brier score
--   1 on    a class and one of its scores: the lowest and highest probability, the weight of its
--           own rows and of the others, and the squares of those
with {{ chain }},
judged as {{ engine.computed_once() }}(
    select
        {{ label }}, coalesce({{ actual }}, 0) as actual, {{ predicted }} as predicted,
{% if weight %}
        {{ weight }} as weight,
{% endif %}
{% for name, value in by.items() %}
        {{ value }} as {{ name }},
{% endfor %}
{% for name, value in keys.items() %}
        {{ value }} as {{ name }},
{% endfor %}
{% for ranking in rankings %}
        {{ ranking.p }} as {{ word("p", ranking.number) }},
{% endfor %}
{% if is_rounded and is_one %}
        {{ distance(moved(rankings[0].p, rankings[0].odds_against | double)) }} as distance,
{% endif %}
        -ln(greatest({{ p_actual }}, {{ least_probability | double }})) as log_loss,
        {{ squares | total }} - 2 * {{ p_actual }} + 1 as brier
    from {{ last }}
    where case when {{ actual }} is null then {{ label_name }} is not null else true end{% if weight %} and {{ weight }} > 0{% endif +%}
),
ranked as {% if is_one %}{{ engine.computed_each_time() }}{% endif %}(
{% for some in rankings | batch(at_once) %}
{% set numbers, odds = some | map(attribute="number") | list, some | map(attribute="odds_against") | list %}
    select {% for key in keys %}{{ key }}, {% endfor %}{% if weight %}weight, {% endif %}{% if is_rounded and is_one %}distance, {% endif %}actual, predicted,
{% if some | length == 1 %}
           {{ numbers[0] | integer }} as class, {{ word("p", numbers[0]) }} as p, {{ odds[0] | double }} as odds_against
{% else %}
           {{ engine.unzip(words("class", "p", "odds_against"), [engine.integers(numbers), engine.list(numbered("p", some | length)), engine.doubles(odds)]) }}
{% endif %}
    from judged
{% if not loop.last %}
    union all
{% endif %}
{% endfor %}
),
ranked_scores as {% if is_one %}{{ engine.computed_each_time() }}{% elif groupings | length > 1 %}{{ engine.computed_once() }}{% endif %}(
    select {% for key in keys %}{{ key }}, {% endfor %}{% if weight %}weight, {% endif %}class, p,
{% if is_rounded %}
           {{ word("distance") if is_one else distance(word("moved")) }} as distance,
{% endif %}
           actual = class as is_own{% if marks_predicted %}, predicted = class as is_predicted{% endif +%}
{% if is_rounded and not is_one %}
    from (select *, {{ moved(word("p"), word("odds_against")) }} as moved from ranked) as moves
{% else %}
    from ranked
{% endif %}
)
select 0 as part, {{ place(outcome_keys) }}predicted as class, false as is_predicted,
       {{ subgroup_name or no_text }} as subgroup_name, {{ label_name }} as label, {{ no_number }} as score,
       count(*) as amount_1,
       {%+ if weight %}sum(weight) as amount_2, sum(weight * weight){% else %}count(*) as amount_2, count(*){% endif %} as amount_3,
       {{ weighed(word("log_loss")) }} as amount_4, {{ weighed(word("brier")) }} as amount_5, {{ no_number }} as amount_6
from judged
group by {{ (outcome_keys + by | list + [label, word("predicted")]) | commas }}
{% for grouping in groupings %}
{% set score %}{% if grouping.steps %}cast({{ grouping.steps | integer }} * distance as integer){% else %}p{% endif %}{% endset %}
union all
select {{ loop.index | integer }}, {{ place(grouping.keys) }}{{ rankings[0].number | integer if is_one else word("class") }}, {{ word("is_predicted" if marks_predicted else "false") }},
       {{ no_text }}, {{ no_text }}, {{ score }}, min(p), max(p),
{% if weight %}
{% set own %}cast(is_own as integer){% endset %}
       sum({{ own }} * weight), sum((1 - {{ own }}) * weight), sum({{ own }} * weight * weight), sum((1 - {{ own }}) * weight * weight)
{% else %}
{% set own = engine.count_if(word("is_own")) %}
       {{ own }}, count(*) - {{ own }}, {{ own }}, count(*) - {{ own }}
{% endif %}
from ranked_scores
{% if grouping.below %}
where cluster_id < {{ grouping.below | integer }}
{% endif %}
group by {% for key in grouping.keys %}{{ key }}, {% endfor %}{% if not is_one %}class, {% endif %}{% if marks_predicted %}is_predicted, {% endif %}{{ score }}
{% endfor %}
