{# Pieces that the readers share. Each reader calls its table `cells`, and its columns c0, c1, ...,
   so that no name in a file can hide the virtual columns file_index and file_row_number. #}

{# The value of each Hive partition, looked up by the file that the row came from. #}
{% macro partition_columns(partitions) %}
{% for name, type, values in partitions %},
       cast(nullif([{{ values | map("string") | commas }}][cells.file_index::bigint + 1], '') as {{ type | identifier }}) as {{ name | identifier }}
{%- endfor %}
{% endmacro %}

{% macro positions(columns) %}
{% for _ in columns %}c{{ loop.index0 | integer }}{% if not loop.last %}, {% endif %}{% endfor %}
{% endmacro %}

{# One row from each block of `stride`, at a place that varies, so that a cycle cannot hide. #}
{% macro one_in(stride, number) %}
{{ number }} % {{ stride | integer }} = hash({{ number }} // {{ stride | integer }}) % {{ stride | integer }}
{%- endmacro %}

{# Every cell of some columns, as (name, cell). #}
{% macro cells_of(rows, columns) %}
select unnest([{{ columns | map("string") | commas }}]) as name,
       unnest([{% for name in columns %}file_rows.{{ name | identifier }}{% if not loop.last %}, {% endif %}{% endfor %}]) as cell
from ({{ rows }}) as file_rows
{%- endmacro %}
