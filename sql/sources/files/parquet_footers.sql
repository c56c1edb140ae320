-- Reads the footers of Parquet files. Yields each one's rows, its fields, and a hash of its schema.
{% from "sources/files/readers.sql" import listed %}
select parquet_file_metadata[1].file_name,
       parquet_file_metadata[1].num_rows,
       parquet_schema[1].num_children,
       hash([(field.name, field.duckdb_type, field.num_children) for field in parquet_schema])
from parquet_full_metadata({{ listed(paths) }})
