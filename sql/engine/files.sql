{# Rows to a temporary file, and back. #}

{# Each thread holds a row group in memory, so a wide result gets short ones. #}
{% macro to_parquet(path, columns) -%}
{% set rows = [[10_000_000 // columns, 2048] | max, 122_880] | min %}
copy (from result_rows) to {{ path | string }} (format parquet, preserve_order true, row_group_size {{ rows | integer }})
{%- endmacro %}

{% macro from_parquet(path) %}read_parquet({{ path | string }}, hive_partitioning = false){% endmacro %}
