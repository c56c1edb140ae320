{# Counts for multinomials: of the tokens in a column, or summed from columns of counts. #}
{% import "features/tokens.sql" as text %}
{% import "count/shared.sql" as shared with context %}

{% macro tokens(bag, number) -%}
tokens_{{ number | integer }} as (
    {{ recounted(bag) if bag.cut_up else counted(bag.rows, bag.vocabulary) }}
)
{%- endmacro %}

{% macro counted(rows, vocabulary) -%}
select {{ shared.keys() }}, value, {{ shared.totals() }}
    from ({{ text.among(rows, vocabulary) }}) as token_rows
    group by {{ shared.keys() }}, value
{%- endmacro %}

{# The rows are longer stretches of text, which are counted first, so that each is cut up once for
   each class. #}
{% macro recounted(bag) -%}
{% set tokens = bag.cut_up(counted(bag.rows, none), [shared.keys(), word("n"), word("weight")]) %}
select {{ shared.keys() }}, value, sum(n) as n, sum(weight) as weight
    from ({{ text.among(tokens, bag.vocabulary) }}) as short_rows
    group by {{ shared.keys() }}, value
{%- endmacro %}

{% macro named_tokens(bag, number) -%}
select 'count', {{ shared.place() }}, {{ bag.feature | string }}, value, n, weight
    from tokens_{{ number | integer }}
{%- endmacro %}

{% macro amounts(columns, number) -%}
amounts_{{ number | integer }} as (
    select {{ shared.keys() }}
{%- for column in columns %},
           count({{ column.x }}) as n_{{ loop.index | integer }}, sum({{ shared.weighed(column.x) }}) as weight_{{ loop.index | integer }}
{%- endfor +%}
    from counted_rows
    group by {{ shared.keys() }}
)
{%- endmacro %}

{% macro named_amounts(columns, number) -%}
select 'count', {{ shared.place() }},
           {{ engine.unzip(words("feature", "value", "n", "weight"), [
               engine.strings(columns | map(attribute="feature") | list),
               engine.strings(columns | map(attribute="column") | list),
               shared.each("n", columns), shared.each("weight", columns)]) }}
    from amounts_{{ number | integer }}
{%- endmacro %}
