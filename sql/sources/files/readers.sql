{# DuckDB's readers, and what is made of their cells. Each calls its table `cells` and its columns
   c0, c1, ..., so that no name in a file can hide file_index and file_row_number. #}

{% macro listed(texts) %}[{{ texts | map("string") | commas }}]{% endmacro %}
{% macro cell(position) %}cells.c{{ position | integer }}{% endmacro %}
{% macro positions(columns) -%}
{% for _ in columns %}c{{ loop.index0 | integer }}{% if not loop.last %}, {% endif %}{% endfor %}
{%- endmacro %}

{# Only a cell of spaces can fail the cast that was found for its column, and it becomes NULL. #}
{% macro column(name, cell, types) -%}
{% set type = types.get(name.lower()) %}
{% if type == "BOOLEAN" %}try_cast(trim({{ cell }}) as boolean)
{%- elif type %}try_cast({{ cell }} as {{ type | type_name }})
{%- else %}{{ cell }}{% endif %} as {{ name | identifier }}
{%- endmacro %}

{% macro partition(type, values) -%}
cast(nullif({{ listed(values) }}[cells.file_index::bigint + 1], '') as {{ type | type_name }})
{%- endmacro %}

{# Every cell of some columns, as (name, cell). #}
{% macro cells_of(rows, columns) -%}
from (select {{ columns | map("identifier") | commas }} from ({{ rows }}))
    unpivot include nulls (cell for name in (columns(*)))
{%- endmacro %}

{% macro content(path) %}select content from read_blob({{ path | string }}){% endmacro %}


{% macro delimited(paths, layout) -%}
read_csv(
    {{ listed(paths) }},
    columns = { {% for _ in layout.names %}c{{ loop.index0 | integer }}: 'varchar'{% if not loop.last %}, {% endif %}{% endfor %} },
    auto_detect = false, header = false, hive_partitioning = false, skip = {{ layout.skip | integer }},
    delim = {{ layout.delimiter | string }}, quote = {{ layout.quote | string }}, escape = {{ layout.quote | string }}
) as cells
{%- endmacro %}

{# The first cell settles nearly every row, so the others are seldom joined up. #}
{% macro is_filled(columns) -%}
case when cells.c0 >= '!' then true else trim(concat({{ positions(columns) }})) <> '' end
{%- endmacro %}

{# A number in a local format, rewritten: "(1.234,50 €)" becomes -1234.50, and "12%" 0.12. #}
{% macro plain_number(cell, mark, pattern) -%}
{% set digits %}
case when regexp_matches({{ cell }}, '^[^\d]*[-−(]|-[^\d]*$') then '-' else '' end
         || replace(regexp_replace(regexp_replace({{ cell }}, '^[^\d.,]+|[^\d]+$', '', 'g'),
                                   {{ ("[^-+eE0-9" ~ mark ~ "]") | string }}, '', 'g'), ',', '.')
{%- endset %}
case when regexp_full_match({{ cell }}, {{ ("[-+]?\\d+([" ~ mark ~ "]\\d+)?") | string }}) then replace({{ cell }}, ',', '.')
       when not regexp_full_match({{ cell }}, {{ pattern | string }}) then {{ cell }}
       when contains({{ cell }}, '%') then coalesce(try_cast({{ digits }} || 'e-2' as double)::varchar, {{ cell }})
       else {{ digits }} end
{%- endmacro %}


{% macro json(paths, keys, types) -%}
read_json(
    {{ listed(paths) }},
    columns = { {% for key in keys %}{{ key | string }}: {{ types[loop.index0] | string }}{% if not loop.last %}, {% endif %}{% endfor %} },
    records = true, format = 'auto', case_insensitive_keys = true, hive_partitioning = false
) as cells({{ positions(keys) }})
{%- endmacro %}

{# Enough records to tell a file with too many keys, which would take minutes to type. #}
{% macro json_keys(paths) -%}
select count(*), count(distinct key)
from (select unnest(coalesce(nullif(json_keys(json), []), [null])) as key
      from (from read_json_objects({{ listed(paths) }}, format = 'auto') limit 25000))
{%- endmacro %}

{# Is bound, not run, for the type that fits each key. What is nested deeper stays JSON. #}
{% macro json_types(paths) -%}
from read_json(
    {{ listed(paths) }},
    records = true, sample_size = -1, maximum_sample_files = -1, union_by_name = true,
    maximum_depth = 10, map_inference_threshold = -1, field_appearance_threshold = 0,
    case_insensitive_keys = true, hive_partitioning = false
)
{%- endmacro %}


{% macro parquet(paths, columns) -%}
read_parquet({{ listed(paths) }}, hive_partitioning = false) as cells({{ positions(columns) }})
{%- endmacro %}

{% macro parquet_types(path) %}from read_parquet({{ path | string }}, hive_partitioning = false){% endmacro %}

{# A fraction in the fewest digits, as a person would type it: 1 rather than 1.0. #}
{% macro spelled(cell) -%}
nullif(regexp_replace({{ cell }}::varchar, '\.0+$', ''), 'nan')
{%- endmacro %}

{# Each row by the same chance, the same rows every time; within some spans, if any are given. #}
{% macro by_chance(share, spans, seed) -%}
{% if share %}hash(hash(cells.file_row_number) // 2 + cells.file_index + {{ seed | integer }}) / 18446744073709551616e0 < {{ share | double }}{% else %}false{% endif %}
{%- if spans +%}
  and ({% for span in spans %}cells.file_row_number between {{ span[0] | integer }} and {{ span[-1] | integer }}{% if not loop.last %} or {% endif %}{% endfor %})
{%- endif %}
{%- endmacro %}
