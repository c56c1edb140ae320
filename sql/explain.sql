-- Why each row got its prediction: each feature's evidence for that class against the runner-up,
--   weight * (ln P(value | prediction) - ln P(value | runner-up)).
-- With the prior's row, they add up to the log odds of the one class against the other.
with {{ chain }},
reasons as (
    select __nb_row, {{ best }} as best, {{ second }} as second,
           {{ engine.unzip(words("feature", "value", "evidence"), [
               engine.strings(reasons | map(attribute="feature") | list),
               engine.list(reasons | map(attribute="value")),
               engine.list(reasons | map(attribute="evidence"))]) }}
    from {{ last }}
{% for bag in bags %}
    union all
    select __nb_row, {{ best }}, {{ second }}, {{ bag.feature | string }}, token_rows.value, sum({{ bag.evidence }})
    from ({{ bag.tokens }}) as token_rows
    left join {{ bag.vocabulary }} on {{ bag.vocabulary }}.value = token_rows.value
    where {{ bag.place }} is not null
    group by all
{% endfor %}
),
{% if log_odds %}
completed as (
    -- Each class was scored against its own "rest", and normalising those moved the odds.
    from reasons
    union all
    select __nb_row, best, second, '(one against all)', null, any_value({{ log_odds }}) - sum(evidence)
    from reasons
    join {{ last }} using (__nb_row)
    group by __nb_row, best, second
),
{% endif %}
{% with explained = word("completed" if log_odds else "reasons") %}
{% include "explain_output.sql" %}
{% endwith %}
