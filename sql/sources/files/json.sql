-- Reads JSON records whose keys and types are known. Yields a row for each record.
{% from "sources/files/parts.sql" import partition_columns, positions %}
select {% for _, _, name in columns %}cells.c{{ loop.index0 | integer }} as {{ name | identifier }}{% if not loop.last %}, {% endif %}{% endfor %}
{{ partition_columns(partitions) }}
from read_json(
    [{{ paths | map("string") | commas }}],
    columns = { {% for key, type, _ in columns %}{{ key | string }}: {{ type | string }}{% if not loop.last %}, {% endif %}{% endfor %} },
    records = true, format = 'auto', case_insensitive_keys = true, hive_partitioning = false
) as cells({{ positions(columns) }})
