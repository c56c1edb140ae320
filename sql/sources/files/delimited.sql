-- Reads delimited text with a known layout. Yields its non-blank rows, every cell as text,
-- with numbers in a local format rewritten: "(1.234,50 €)" becomes -1234.50, and "12%" 0.12.
{% from "sources/files/parts.sql" import partition_columns, positions %}
{% macro plain_number(position, mark) %}
{% set cell %}cells.c{{ position | integer }}{% endset %}
{% set digits %}
case when regexp_matches({{ cell }}, '^[^\d]*[-−(]|-[^\d]*$') then '-' else '' end
         || replace(regexp_replace(regexp_replace({{ cell }}, '^[^\d.,]+|[^\d]+$', '', 'g'),
                                   {{ ("[^-+eE0-9" ~ mark ~ "]") | string }}, '', 'g'), ',', '.')
{%- endset %}
case when regexp_full_match({{ cell }}, {{ ("[-+]?\\d+([" ~ mark ~ "]\\d+)?") | string }}) then replace({{ cell }}, ',', '.')
       when not regexp_full_match({{ cell }}, {{ patterns[mark] | string }}) then {{ cell }}
       when contains({{ cell }}, '%') then coalesce(try_cast({{ digits }} || 'e-2' as double)::varchar, {{ cell }})
       else {{ digits }} end
{%- endmacro %}
{% for reader in readers %}
{% set layout = reader.layout %}
select {% for name in layout.names %}
{% if name in reader.marks %}{{ plain_number(loop.index0, reader.marks[name]) }}{% else %}cells.c{{ loop.index0 | integer }}{% endif %} as {{ name | identifier }}{% if not loop.last %}, {% endif %}
{% endfor %}
{{ partition_columns(reader.partitions) }}
from read_csv(
    [{{ reader.paths | map("string") | commas }}],
    columns = { {% for _ in layout.names %}c{{ loop.index0 | integer }}: 'varchar'{% if not loop.last %}, {% endif %}{% endfor %} },
    auto_detect = false, header = false, hive_partitioning = false, skip = {{ layout.skip | integer }},
    delim = {{ layout.delimiter | string }}, quote = {{ layout.quote | string }}, escape = {{ layout.quote | string }}
) as cells
-- The first cell settles nearly every row, so the others are seldom joined up.
where case when cells.c0 >= '!' then true else trim(concat({{ positions(layout.names) }})) <> '' end
{% if not loop.last %}
union all by name
{% endif %}
{% endfor %}
