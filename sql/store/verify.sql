{# The statements of `verify`. #}

{# A sample's rows as they are, except that the call's own spellings of "missing" are NULL. #}
{% macro raw_rows(source, columns) -%}
select {% for field, marks in columns %}
{% set x = field.name | identifier %}
{% if marks %}case when not list_contains({{ engine.strings(marks) }}, trim({{ x }}::varchar))
    and not coalesce(list_contains(try_cast({{ engine.strings(marks) }} as double[]), try_cast({{ x }}::varchar as double)), false) then {% endif %}
{{- x }}{% if field.family == "other" %}::varchar{% elif field.family == "list" %}::varchar[]{% endif %}{% if marks %} end{% endif %} as {{ x }}{% if not loop.last %}, {% endif %}
{% endfor +%}
from {{ source }}
{%- endmacro %}

{% macro all_rows(rows) %}from {{ rows }}{% endmacro %}

{# A database that holds the rows, and can reach nothing else. #}
{% macro sandbox(rows) -%}
create table verified as from {{ rows }};
set python_enable_replacements = false;
set autoinstall_known_extensions = false;
set autoload_known_extensions = false;
set temp_directory = '';
set enable_external_access = false;
set lock_configuration = true
{%- endmacro %}

{% macro define(name, parameters, definition, is_table) -%}
create macro {{ word(name) }}({{ parameters[0] | identifier }}{% for name in parameters[1:] %}, {{ name | identifier }} := null{% endfor %}) as {% if is_table %}table {% endif %}{{ definition }}
{%- endmacro %}

{% macro call(name, is_table) -%}
{% if is_table %}from {{ word(name) }}('verified'){% else %}select unnest({{ word(name) }}(verified)) from verified{% endif %}
{%- endmacro %}
