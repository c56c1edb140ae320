{# Each kind of feature as an expression over readings. A code counts from 1, and is NULL where
   the feature gives no evidence. #}

{# A long list of cuts is searched a block at a time, which is as quick as halving it, and is
   planned sooner. #}
{% macro binned(x, feature) -%}
{% set block = 8 if feature.cuts | length < 64 else 32 %}
case when {{ x }} is null then {{ (feature.values | length) | integer if feature.missing_is_value else word("null") }}
{%- if feature.spike is not none %} when {{ x }} = {{ feature.spike | double }} then {{ (feature.cuts | length + 2) | integer }}{% endif %}
{%- for cuts in feature.cuts | batch(block) %}
{% set first = loop.index0 * block + 1 %}
{% if loop.last %}{{ below(x, cuts, first) }}
{%- else %} when {{ x }} < {{ cuts[-1] | double }} then case{{ below(x, cuts[:-1], first) }} else {{ (first + block - 1) | integer }} end{% endif %}
{%- endfor %} else {{ (feature.cuts | length + 1) | integer }} end
{%- endmacro %}

{% macro below(x, cuts, first) -%}
{% for cut in cuts %} when {{ x }} < {{ cut | double }} then {{ (first + loop.index0) | integer }}{% endfor %}
{%- endmacro %}

{% macro bernoulli(x) %}case when {{ x }} > 0 then 2 when {{ x }} <= 0 then 1 end{% endmacro %}

{% macro grouped(x, members, codes, feature) -%}
{% set other = feature.groups | length + 1 %}
{% set found = engine.item(engine.integers(codes), engine.position(members, x)) if codes else word("null") %}
coalesce({{ found }}, case when {{ x }} is not null then {{ other | integer }}
{%- if feature.missing_is_value %} else {{ (other + 1) | integer }}{% endif %} end)
{%- endmacro %}

{% macro combined(outer, inner, inner_size) -%}
({{ outer }} - 1) * {{ inner_size | integer }} + {{ inner }}
{%- endmacro %}

{# NULL if any of the texts is. #}
{% macro joined(texts, separator) -%}
({% for text in texts %}{{ text }}{% if not loop.last %} || {{ separator | string }} || {% endif %}{% endfor %})
{%- endmacro %}

{% macro condition(x, test, members) -%}
{% if members is not none %}{{ engine.among(x, members) }}
{%- elif test.upper is none %}{{ x }} >= {{ test.lower | double }}
{%- elif test.lower is none %}{{ x }} < {{ test.upper | double }}
{%- else %}({{ x }} >= {{ test.lower | double }} and {{ x }} < {{ test.upper | double }})
{%- endif %}
{%- endmacro %}

{% macro rule(conditions) -%}
case {% set all = conditions | commas(" and ") %}when {{ all }} then 2 when not ({{ all }}) then 1 end
{%- endmacro %}

{% macro supported(x, distribution) -%}
case when {{ distribution.supports(x) }} then {{ distribution.measure(x) }} end
{%- endmacro %}

{% macro positive(x) %}case when {{ x }} > 0 then {{ x }} end{% endmacro %}

{% macro or_else(value, text) %}coalesce({{ value }}, {{ text | string }}){% endmacro %}

{% macro from_one(index) %}({{ index }})::bigint + 1{% endmacro %}

{# Text, or else `no_text`, by a function. No text is less than that but one that is empty. #}
{% macro filled(text, no_text) %}greatest({{ text }}, {{ no_text | string }}){% endmacro %}
{# Few rows come to this, so it is written to be planned quickly. #}
{% macro position_when_clean(values, text) %}list_position(from_json({{ values | json | string }}, '["varchar"]'), {{ text }}){% endmacro %}
{% macro if_found(place, otherwise) %}case when {{ place }} is not null then {{ place }} else {{ otherwise }} end{% endmacro %}

{# Whether the scalar macro's row has a field. It is settled when the call is bound. #}
{% macro is_given(name) %}typeof(given) = typeof(coalesce(given, struct_pack({{ name | identifier }} := null))){% endmacro %}
{% macro if_all(tests, then, otherwise) %}if({{ tests | commas(" and ") }}, {{ then }}, {{ otherwise }}){% endmacro %}
