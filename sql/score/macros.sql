{# The stored macros. Each argument becomes a piece of SQL text, and is checked on the way. #}
{% from "score/source.sql" import reader_text %}

{% macro definitions(schema, score, predict, explain, evaluate) -%}
create or replace macro {{ schema }}.score(given) as
{{ score }};

create or replace macro {{ schema }}.predict(source, prefix := null, positive := null, threshold := null) as table
from query({{ predict }});

create or replace macro {{ schema }}.explain(source, top := null, keep := null, positive := null, threshold := null) as table
from query({{ explain }});

create or replace macro {{ schema }}.evaluate(source, positive := null, threshold := null) as table
from query({{ evaluate }})
{%- endmacro %}

{% macro filled(pattern, arguments) %}printf({{ pattern | string }}, {{ arguments | commas }}){% endmacro %}

{% macro struct(fields) -%}
struct_pack({% for name, value in fields.items() %}{{ name | identifier }} := {{ value }}{% if not loop.last %}, {% endif %}{% endfor %})
{%- endmacro %}

{# A row takes the type that it has in common with a blank one, and so gains the fields that it
   lacks, as NULL. Its fields are looked at one by one only if that changes its type. #}
{% macro completed_row(columns) -%}
{% if columns %}
{% set blank = struct(dict.fromkeys(columns, word("null"))) %}
case
        when typeof(given) = typeof(coalesce(given, {{ blank }})) then given
        when invoke(lambda fields, columns: invoke(lambda stranger, absent: if(stranger is null or absent is null, true,
                ('sqlnb: The row has no field "' || absent || '", which the model reads, but has "' || stranger
                    || '", which it does not. Correct the name, or give "' || absent || '" as NULL.')::boolean),
                [field for field in fields if not list_contains([lower(name) for name in columns], lower(field))][1],
                [name for name in columns if not list_contains([lower(field) for field in fields], lower(name))][1]),
            struct_keys(given), {{ engine.strings(columns) }}) then given
        else {{ blank }}
    end
{%- else %}given{% endif %}
{%- endmacro %}

{% macro quoted(text) %}('''' || replace({{ text }}, '''', '''''') || ''''){% endmacro %}

{% macro source_text(text_columns) -%}
case
    when source is null then error('sqlnb: Give the name of a table, the path of a file, or the text of a query.')
    when regexp_matches(source::varchar, '(?is)^(\s|\(|--[^\n]*\n|/\*.*?\*/)*(select|from|with|values|pivot|unpivot)[\s(*]')
        then 'query(' || {{ quoted(engine.text(word("source"))) }} || ')'
    else {{ reader_text(word("source"), text_columns) }}
end
{%- endmacro %}

{% macro prefix_text(stored) -%}
case
    when starts_with(prefix::varchar, '__nb_') then error('sqlnb: Names that begin with "__nb_" are reserved. Use another prefix.')
    else coalesce(prefix::varchar, {{ stored | string }})
end
{%- endmacro %}
{% macro prefix_in_name(stored) %}replace({{ prefix_text(stored) }}, '"', '""'){% endmacro %}
{% macro prefix_as_string(stored) %}{{ quoted(prefix_text(stored)) }}{% endmacro %}

{% macro top_number() -%}
case
    when top is null then 'null'
    when regexp_full_match(top::varchar, '[1-9][0-9]{0,8}') then top::varchar
    else error('sqlnb: top must be a whole number, 1 or more, not ' || top::varchar || '.')
end
{%- endmacro %}

{% macro kept_columns() -%}
coalesce(array_to_string(['"' || replace(name, '"', '""') || '", ' for name in
    if(typeof(keep) = 'VARCHAR', [keep::varchar], try_cast(keep as varchar[]))], ''), '')
{%- endmacro %}

{# A label is matched as it is written, or else as a number: 1.0 is the class 1. #}
{% macro given_place(labels, label_type) -%}
coalesce(list_position({{ engine.strings(labels) }}, positive::varchar collate "binary"),
{%- if label_type != "VARCHAR" %} list_position([try_cast(label as double) for label in {{ engine.strings(labels) }}], coalesce(try_cast(positive as double), 'nan')),{% endif %}
    error('sqlnb: positive names "' || positive::varchar || '", which is not a class. Choose from ' || {{ labels[:12] | json | string }} || '.'))
{%- endmacro %}

{% macro positive_place(labels, label_type, usual) -%}
case when positive is null then '{{ word("null") if usual is none else (usual + 1) | integer }}::integer' else ({{ given_place(labels, label_type) }})::varchar end
{%- endmacro %}

{% macro cutoff(labels, label_type, usual, stored) -%}
case
{% if stored.threshold is not none %}
    when threshold is null and positive is not null and {{ positive_place(labels, label_type, usual) }} <> '{{ (usual + 1) | integer }}'
        then error('sqlnb: The stored threshold is for another class. With this positive class, give a threshold too.')
{% endif %}
    when threshold is null then '{{ word("null") if stored.threshold is none else stored.threshold | double }}::double'
{% if usual is none %}
    when positive is null then error('sqlnb: With more than two classes, a threshold needs positive := as well.')
{% endif %}
    when try_cast(threshold as double) between 0 and 1 then {{ quoted(engine.text(word("threshold"))) }} || '::double'
    else error('sqlnb: threshold must be from 0 to 1, not ' || threshold::varchar || '.')
end
{%- endmacro %}

{% macro predict(steps, chain, helpers, outputs, prefixed, prefix) -%}
with {{ chain }}
select
    {{ engine.input_columns(helpers) }}
{%- for value, name in zip(outputs.values(), prefixed) %},
    {{ value }} as {{ name | identifier }}
{%- endfor +%}
from {{ steps.last }}
where (
    select if(count(*) = 0, true, error('sqlnb: The input has a column "' || min(column_name)
        || '", which is also an output. Rename it, or give a prefix, as in prefix := ''nb_''.'))
    from (describe from __nb_input)
    where starts_with(column_name, '__nb_')
       or list_contains([lower({{ prefix }} || name) for name in {{ engine.strings(outputs | list) }}], lower(column_name))
)
{% if steps.has_joins %}
order by __nb_row asc
{% endif %}
{%- endmacro %}

{# The rows, with a column of NULLs if they lack it. #}
{% macro with_column(rows, name) -%}
(from {{ rows }} union all by name select null as {{ name | identifier }} where false)
{%- endmacro %}

{% macro scored(chain, last, target, weight, choice, probabilities) -%}
(with {{ chain }}
select {{ target | identifier }}, {{ choice }} as __nb_predicted, {{ engine.list(probabilities) }} as __nb_shares,
{% if weight is none %}
       1e0 as __nb_weight
{% else %}
       if({{ weight | identifier }}::double < 0, error('sqlnb: A weight is negative.'), coalesce({{ weight | identifier }}::double, 1)) as __nb_weight
{% endif %}
from {{ last }})
{%- endmacro %}
