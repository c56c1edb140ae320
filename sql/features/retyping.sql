{# Columns of unknown types, for sqlnb/features/retyping.py. The longer way takes an item of a list. #}

{# How the names of the types begin whose text is not what a file would have. #}
{% set RESPELLED = ["DOUBL", "FLOAT", "DECIM", "BOOLE", "TIMES"] %}

{% macro with_type(x) %}row(typeof({{ x }}), {{ engine.text(x) }}){% endmacro %}
{% macro written_or(x, respelled) -%}
(if(contains({{ RESPELLED | join(" ") | string }}, typeof({{ x }})[:5]), {{ respelled }}, {{ engine.text(x) }}) collate "binary")
{%- endmacro %}

{% macro unless_numeric(x, name) %}row({{ name | string }}, if({{ engine.is_numeric(x) }}, null, {{ engine.text(x) }})){% endmacro %}
{% macro number_or(x, parsed) %}if({{ engine.is_numeric(x) }}, {{ engine.double(x) }}, {{ parsed }}){% endmacro %}

{# A query folds those tests away, but a lambda makes them for each chunk of rows. So the scalar
   macro tests a group of columns at once, and yields them as a row. #}
{% macro group(kind, function, items) -%}
{% set columns = items | list %}
{% if kind == "text" %}
case when not regexp_matches(typeof(row({{ columns | commas }})), {{ RESPELLED | join("|") | string }})
    then row({% for x in columns %}{{ engine.bytewise(engine.text(x)) }}{% if not loop.last %}, {% endif %}{% endfor %})
{% else %}
case when can_cast_implicitly(row({{ columns | commas }}), row({% for _ in columns %}0e0{% if not loop.last %}, {% endif %}{% endfor %}))
    then row({% for x in columns %}{{ engine.double(x) }}{% if not loop.last %}, {% endif %}{% endfor %})
{% endif %}
    else invoke(lambda __nb_found: row(
{%- for x in columns %}
{% set found %}__nb_found[{{ loop.index | integer }}]{% endset %}
{{ engine.bytewise(found) if kind == "text" else number_or(x, found) }}{% if not loop.last %}, {% endif %}
{%- endfor %}),
        {{ engine.each(engine.list(items.values()), word("__nb_each"), function) }})
end
{%- endmacro %}

{% macro with_fields(row, fields) -%}
invoke(lambda __nb_input: struct_insert(__nb_input{% for name, value in fields.items() %}, {{ name }} := {{ value }}{% endfor %}),
{{ row }})
{%- endmacro %}
