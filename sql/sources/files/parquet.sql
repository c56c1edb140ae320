-- Reads Parquet files, matching their columns by name and widening the types that differ.
-- Yields every row, or one in each `stride`.
{% from "sources/files/parts.sql" import partition_columns, positions %}
select {% for name in columns %}cells.c{{ loop.index0 | integer }} as {{ name | identifier }}{% if not loop.last %}, {% endif %}{% endfor %}
{{ partition_columns(partitions) }}
from read_parquet(
    [{{ paths | map("string") | commas }}], union_by_name = true, hive_partitioning = false
) as cells({{ positions(columns) }})
{% if stride %}
{# The shift lets files shorter than the stride take turns. #}
where (cells.file_row_number + cells.file_index::bigint * 7919) % {{ stride | integer }} = 0
{% endif %}
