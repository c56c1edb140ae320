{# Rows that PostgreSQL has copied out as CSV, read by DuckDB. #}

{% macro texts(path, names) -%}
read_csv({{ path | string }}, header = true, auto_detect = false, allow_quoted_nulls = false, hive_partitioning = false,
    columns = { {% for name in names %}{{ name | string }}: 'varchar', {% endfor %} })
{%- endmacro %}

{# The most digits that a column has before its decimal point, and after. #}
{% macro digits(texts, name) -%}
select coalesce(max(length(ltrim(split_part({{ name | identifier }}, '.', 1), '-0'))), 0),
       coalesce(max(length(rtrim(split_part({{ name | identifier }}, '.', 2), '0'))), 0)
from {{ texts }}
{%- endmacro %}

{# A numeric may be NaN, which a DECIMAL cannot. #}
{% macro without_nan(text) %}nullif({{ text }}, 'NaN'){% endmacro %}

{# A column without a type stays as it is. #}
{% macro typed(rows, types) -%}
select {% for name, sql_type in types.items() %}
{% set x = name | identifier %}
{% if sql_type %}cast({{ without_nan(x) if sql_type.startswith("DECIMAL") else x }} as {{ sql_type | type_name }}) as {% endif %}{{ x }},
{% endfor %}
from {{ rows }}
{%- endmacro %}
