{# Text among a vocabulary, for sqlnb/features/enums.py. #}

{% macro type(members) %}enum({{ members }}){% endmacro %}
{% macro code(text, type) %}enum_code(try_cast({{ text }} as {{ type }})){% endmacro %}

{# With the type as a string, which is parsed when a macro is called and not when it is stored. #}
{% macro late_code(text, type) -%}
enum_code(try(cast_to_type({{ text }}, from_json('null', {{ type | json | string }}))))
{%- endmacro %}

{# A Bloom filter. It is filled when the query is planned, since `hash` may change with DuckDB. #}
{% macro filter(members, size, shifts) -%}
{% set hashes %}[{{ hashed(word("member")) }} for member in {{ engine.strings(members) }}]{% endset %}
list_aggregate(flatten([[{% for shift in shifts %}{{ bit(word("hashed"), size, shift) }}{% if not loop.last %}, {% endif %}{% endfor %}]
            for hashed in {{ hashes }}]), 'bitstring_agg', 0, {{ (size - 1) | integer }})
{%- endmacro %}

{% macro if_passed(text, filter, size, shifts, then) -%}
case when {% if shifts | length == 1 %}{{ passes(hashed(text), filter, size, shifts) }}
{%- else %}{{ engine.let({"__nb_hashed": hashed(text), "__nb_filter": filter}, passes(word("__nb_hashed"), word("__nb_filter"), size, shifts)) }}
{%- endif %} then {{ then }} end
{%- endmacro %}

{% macro passes(hashed, filter, size, shifts) -%}
({% for shift in shifts %}get_bit({{ filter }}, {{ bit(hashed, size, shift) }}){% if not loop.last %} & {% endif %}{% endfor %}) = 1
{%- endmacro %}

{% macro hashed(text) %}hash({{ engine.bytewise(text) }}){% endmacro %}
{% macro bit(hashed, size, shift) -%}
({{ hashed }}{% if shift %} >> {{ shift | integer }}{% endif %} & {{ (size - 1) | integer }}::ubigint)::integer
{%- endmacro %}
