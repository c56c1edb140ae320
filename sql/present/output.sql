{# Where a result goes, and how its values are written there. The result is `result_rows`. #}

{% macro select(values) -%}
select
{% for name, value in values %}
    {{ value }} as {{ name | identifier }}{% if not loop.last %},{% endif +%}
{% endfor %}
from result_rows
{%- endmacro %}

{% macro everything() %}from result_rows{% endmacro %}
{% macro first(rows) %}from result_rows limit {{ rows | integer }}{% endmacro %}
{% macro count_up_to(rows) %}select count(*) from ({{ first(rows) }}){% endmacro %}

{% macro to_delimited(query, path, delimiter) -%}
copy ({{ query }}) to {{ path | string }} (format csv, preserve_order true, header, delimiter {{ delimiter | string }})
{%- endmacro %}

{% macro to_json(query, path, as_array) -%}
copy ({{ query }}) to {{ path | string }} (format json, preserve_order true{% if as_array %}, array true{% endif %})
{%- endmacro %}

{% macro create(table, replace) -%}
create {% if replace %}or replace {% endif %}table {{ table }} as from result_rows
{%- endmacro %}

{% macro column(name) %}result_rows.{{ name | identifier }}{% endmacro %}
{% macro as_text(value) %}{{ value }}::varchar{% endmacro %}

{# An apostrophe makes a spreadsheet keep a formula as text. Testing the first character is cheap,
   and spares nearly every cell the pattern. #}
{% macro never_a_formula(text, openers, formula) -%}
case when unicode({{ text }}) not in ({{ openers | map("integer") | commas }}) then {{ text }}
         when regexp_matches({{ text }}, {{ formula | string }}) then '''' || {{ text }}
         else {{ text }} end
{%- endmacro %}

{# JSON has no NaN or infinity, at any depth. #}
{% macro finite(number) %}if(isfinite({{ number }}), {{ number }}, null){% endmacro %}
{% macro item() %}item{% endmacro %}
{% macro each_item(items, value) %}list_transform({{ items }}, lambda item: {{ value }}){% endmacro %}
{% macro each_entry(map, value) -%}
map(map_keys({{ map }}), {{ each_item(entries(map), value) }})
{%- endmacro %}
{% macro entries(map) %}map_values({{ map }}){% endmacro %}
{% macro field(struct, name) %}struct_extract({{ struct }}, {{ name | string }}){% endmacro %}
{% macro with_fields(struct, values) -%}
if({{ struct }} is null, null, struct_update({{ struct }}
{%- for name, value in values.items() %}, {{ name | identifier }} := {{ value }}{% endfor %}))
{%- endmacro %}
