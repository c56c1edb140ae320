{# Rows to a temporary file, and back. #}

{% macro to_parquet(path) %}copy (from result_rows) to {{ path | string }} (format parquet, preserve_order true){% endmacro %}

{% macro from_parquet(path) %}read_parquet({{ path | string }}, hive_partitioning = false){% endmacro %}
