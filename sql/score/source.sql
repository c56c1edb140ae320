{# A macro's argument: a table or a file. Left to its defaults, DuckDB would guess a CSV file's
   types from its first rows and a glob's from its first file, round what does not fit, and take
   a category such as 09:00 or 250.00 for a time or a number. #}
{% macro table_or_file(name, text_columns=()) %}query('from ' || {{ reader_text(name, text_columns) }}){% endmacro %}
{% macro csv_options(text_columns) -%}
header = true, sample_size = -1, union_by_name = true
{%- if text_columns %}, types = { {% for name in text_columns %}{{ name | string }}: 'varchar'{% if not loop.last %}, {% endif %}{% endfor %} }{% endif %}
{%- endmacro %}
{% macro reader_text(name, text_columns) -%}
{% set quoted %}'''' || replace({{ name }}::varchar, '''', '''''') || ''''{% endset %}
case
        when regexp_matches({{ name }}::varchar, '(?i)\.[ct]sv(\.gz|\.zst)?$') then 'read_csv(' || {{ quoted }} || ', ' || {{ csv_options(text_columns) | string }} || ')'
        when regexp_matches({{ name }}::varchar, '(?i)\.parquet$') then 'read_parquet(' || {{ quoted }} || ', union_by_name = true)'
        else 'query_table(' || {{ quoted }} || ')'
    end
{%- endmacro %}
