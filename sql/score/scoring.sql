{# The formulas of scoring. sqlnb/score/ puts them together as steps. #}

{# The terms of a score #}

{# The lists of scores end with one for unseen values, which no key joins. With folds, they hold
   each fold's scores in turn. #}
{% macro vocabulary(keys, lists, folds) -%}
{% if folds %}
select unnest(flatten(repeat([known], {{ folds | integer }}))) as value,
           unnest(range({{ folds | integer }} * len(known))) // len(known) + 1 as fold,
           {{ engine.unzip(numbered("score", lists | length), lists) }}
    from (select list_append({{ keys }}, null) as known)
{%- else %}
select {{ engine.unzip(words("value") + numbered("score", lists | length), [keys] + lists) }}
{%- endif %}
{%- endmacro %}

{% macro has_value(table, value, fold) -%}
{{ table }}.value = {{ value }}{% if fold %} and {{ table }}.fold = {{ fold }}{% endif %}
{%- endmacro %}

{% macro zipped(lists) %}list_zip({{ lists | commas }}){% endmacro %}
{% macro score_in(table, number) %}{{ table }}.score_{{ number | integer }}{% endmacro %}

{% macro if_present(value, then) %}case when {{ value }} is not null then {{ then }} end{% endmacro %}

{# A place in several tables of one size laid end to end. `table` counts from 1. #}
{% macro place_in(table, size, place) %}({{ table }} - 1) * {{ size | integer }} + {{ place }}{% endmacro %}

{# z is x less a centre. One test passes over NULL, NaN and infinity. #}
{% macro parabola(x, z, constant, slope, curve) -%}
case when abs({{ x }}) < {{ rule.LARGEST | double }} then {{ constant }} + {{ z | operand }} * ({{ slope }} + {{ z | operand }} * {{ curve }}) else 0 end
{%- endmacro %}
{# The same for many classes: 1, z and its square for each number, or zeros where it is missing. #}
{% macro powers(offsets) -%}
[{% for z in offsets %}({{ z }} is not null)::double, coalesce({{ z }}, 0), coalesce({{ z }} * {{ z }}, 0){% if not loop.last %}, {% endif %}{% endfor %}]
{%- endmacro %}
{% macro dot(powers, coefficients) %}list_dot_product({{ powers }}, {{ coefficients }}){% endmacro %}
{% macro or_nothing(term) %}coalesce({{ term }}, 0){% endmacro %}

{% macro distinct_rows(keys, rows) %}(select distinct {{ keys | commas }} from {{ rows }}) as documents{% endmacro %}

{# Each distinct text is scored once, as the sum over its tokens. #}
{% macro token_scores(tokens, vocabulary, keys) -%}
select {% for key in keys %}{{ key }} as key_{{ loop.index | integer }}, {% endfor %}
{%- for score in vocabulary.addends.values() %}sum({{ score }}) as score_{{ loop.index | integer }}{% if not loop.last %}, {% endif %}{% endfor +%}
    from ({{ tokens }}) as token_rows
    left join {{ vocabulary.name }} on {{ vocabulary.condition }}
    group by {{ keys | commas }}
{%- endmacro %}

{# The same for pieces of words. Each distinct word is cut up and scored once. #}
{% macro piece_scores(words, vocabulary, keys, fold) -%}
{% import "features/tokens.sql" as bag %}
{% set word_keys = [word("whole_word")] + ([fold] if fold else []) %}
{% set distinct_words %}select distinct value, value as whole_word{% if fold %}, {{ fold }}{% endif %} from ({{ words }}) as word_rows{% endset %}
select {% for key in keys %}{{ key }} as key_{{ loop.index | integer }}, {% endfor %}
{%- for score in numbered("score", vocabulary.addends | length) %}sum({{ score }}) as {{ score }}{% if not loop.last %}, {% endif %}{% endfor +%}
    from ({{ words }}) as word_rows
    join ({{ token_scores(bag.piece_rows(distinct_words, word_keys), vocabulary, word_keys) }}) as word_scores
        on word_scores.key_1 = word_rows.value{% if fold %} and word_scores.key_2 = {{ fold }}{% endif +%}
    group by {{ keys | commas }}
{%- endmacro %}

{# The same without a join. `place` finds `token`, and the last place is for unseen ones. #}
{% macro token_places(tokens, place, last) -%}
list_transform({{ tokens }}, lambda token: coalesce({{ place }}, {{ last | integer }}))
{%- endmacro %}
{% macro sum_over(places, score) %}list_sum(list_transform({{ places }}, lambda place: {{ score }})){% endmacro %}

{% macro same_keys(table, keys) -%}
{% for key in keys %}{{ table }}.key_{{ loop.index | integer }} = {{ key }}{% if not loop.last %} and {% endif %}{% endfor %}
{%- endmacro %}

{# From scores to probabilities. ln 0 is written as a finite number below `impossible`. #}

{# ln P(class against the rest), from its log odds. #}
{% macro against_rest(log_odds) -%}
{% set lesser %}-abs({{ log_odds }}){% endset %}
least({{ log_odds }}, 0) - ln(1 + {{ engine.exp(lesser) }})
{%- endmacro %}

{% macro log_share(share, intercept, log_zero) -%}
case when {{ share }} > 0 then ln({{ share }}) + {{ intercept }} else {{ log_zero | double }} end
{%- endmacro %}

{% macro greatest(values) %}greatest({{ values | commas }}{% if values | length == 1 %}, {{ values[0] }}{% endif %}){% endmacro %}

{% macro or_prior(score, highest, impossible, log_prior) -%}
case when {{ highest }} > {{ impossible | double }} then {{ score }} else {{ log_prior }} end
{%- endmacro %}

{% macro odds(score, highest) %}{% set gap %}{{ score }} - {{ highest }}{% endset %}{{ engine.exp(gap) }}{% endmacro %}
{% macro odds_of_pair(gap) %}{% set capped %}least({{ gap }}, 690){% endset %}{{ engine.exp(capped) }}{% endmacro %}
{% macro share(part, whole) %}{{ part }} / {{ whole | operand }}{% endmacro %}

{# Decisions: the class of the highest merit, which is its score unless the user says otherwise. #}

{# Merits that differ only by rounding are a tie. #}
{% macro first_best(merits, highest) -%}
{% if merits | length == 1 %}1{% else %}case{% for merit in merits[:-1] %} when {{ merit }} >= {{ highest }} - 1e-10 then {{ loop.index | integer }}{% endfor %} else {{ merits | length | integer }} end{% endif %}
{%- endmacro %}

{% macro better_of_pair(gap) %}cast({{ gap }} > 1e-10 as integer) + 1{% endmacro %}

{% macro threshold_merit(probability, threshold) -%}
case when {{ probability }} >= {{ threshold | double }} then 1e300 else -1e300 end
{%- endmacro %}

{# For a macro, in which `place` and `cutoff` are constants by the time that this is planned. #}
{% macro by_threshold(place, cutoff, probabilities, scores, usual) -%}
case
            when {{ cutoff }} is null then {{ usual }}
            when {{ pick(place, probabilities) }} >= {{ cutoff }} then {{ place }}
{% if scores | length == 2 %}
            else 3 - {{ place }}
{% else %}
            else list_filter(list_grade_up([-round(score, 10) for score in {{ engine.list(scores) }}], 'asc'), lambda other: other <> {{ place }})[1]::integer
{% endif %}
        end
{%- endmacro %}

{% macro unless_chosen(merit, number, chosen) -%}
case when {{ number | integer }} in ({{ chosen | commas }}) then -1e305 else {{ merit }} end
{%- endmacro %}

{% macro pick(choice, values) %}{{ engine.item(engine.list(values), choice) }}{% endmacro %}

{% macro label(choice, labels, sql_type) -%}
{{ engine.as_label(engine.item(engine.strings(labels), choice), sql_type) }}
{%- endmacro %}
