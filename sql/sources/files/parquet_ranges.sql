-- Reads only the row groups that hold some ranges of rows. Yields those rows, with the columns
-- and types of the whole source.
{% from "sources/files/parts.sql" import partition_columns %}
(select * from ({{ rows }}) limit 0)
{% for path, partitions, spans in ranges %}
union all by name
select cells.*{{ partition_columns(partitions) }}
from read_parquet({{ path | string }}, hive_partitioning = false) as cells
where {% for first, last in spans %}cells.file_row_number between {{ first | integer }} and {{ last | integer }}{% if not loop.last %}
   or {% endif %}{% endfor +%}
{% endfor %}
