{# A row's reasons as a list of amounts: one for each column, and then one for each token. #}

{# Yields the step `listed`: the last step's columns, and that list as amounts. #}
{% macro listed(reasons, last, keys) -%}
{% if reasons.bags %}
token_reasons as (
    select {{ keys | commas }},
           list({'feature': feature, 'value': value, 'evidence': evidence} order by feature asc, value asc) as tokens
    from (
      -- A word is one reason, for itself and for all its pieces.
      select {{ keys | commas }}, feature, value, sum(evidence) as evidence
      from (
{% for bag in reasons.bags %}
        select {{ keys | commas }}, {{ bag.name | string }} as feature, token_rows.word as value, {{ bag.evidence }} as evidence
        from ({{ bag.tokens }}) as token_rows
        left join {{ bag.joined.name }} on {{ bag.joined.condition }}
        where {{ bag.joined.addends.values() | first }} is not null
{% if not loop.last %}
        union all
{% endif %}
{% endfor %}
      )
      group by all
    )
    group by {{ keys | commas }}
),
{% endif %}
listed as (
    select *, [
{% for name, reason in reasons.columns.items() %}
        {{ reason.parts | total }}{% if not loop.last %},{% endif %} -- {{ name | comment }}
{% endfor %}
    ]::double[]{% if reasons.bags %} || coalesce([token.evidence for token in tokens], []){% endif %} as amounts
    from {{ last }}{% if reasons.bags %} left join token_reasons using ({{ keys | commas }}){% endif +%}
)
{%- endmacro %}

{# The column, and its value, at place in that list. #}
{% macro feature(reasons) -%}
coalesce({{ engine.item(engine.strings(reasons.columns | list), word("place")) }}::varchar
{%- if reasons.bags %}, {{ token(reasons) }}.feature{% endif %})
{%- endmacro %}

{% macro value(reasons) -%}
case when place <= {{ reasons.columns | length | integer }} then coalesce(
{% for name, keys in reasons.values %}
{% set key %}case place{% for place, x in keys.items() %} when {{ place | integer }} then {{ x }}{% endfor %} end{% endset %}
        {{ engine.let({"__nb_value": key}, name) }},
{% endfor %}
        {{ reasons.missing | string }})
{% if reasons.bags %}
        else {{ token(reasons) }}.value
{% endif %}
    end
{%- endmacro %}

{% macro is_class(number, klass) %}({{ klass }} = {{ number | integer }})::double{% endmacro %}

{% macro token(reasons) %}tokens[place - {{ reasons.columns | length | integer }}]{% endmacro %}

{% macro time(seconds) -%}
replace(make_timestamp(({{ seconds }} * 1e6)::bigint)::varchar, ' 00:00:00', '')
{%- endmacro %}

{% macro values(names, missing) -%}
{% for name in names %}coalesce({{ name }}, {{ missing | string }}){% if not loop.last %} || ', ' || {% endif %}{% endfor %}
{%- endmacro %}

{# What tells the rows apart. `keep` is the names of some input columns, each with its comma. #}
{% macro keys(keep) %}struct_pack({{ keep }}"row" := __nb_row){% endmacro %}

{% macro each_class(classes) %}unnest(generate_series(1, {{ classes | integer }})){% endmacro %}
