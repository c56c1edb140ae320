-- Reads the footers of Parquet files. Yields the number of their rows.
select sum(num_rows) from parquet_file_metadata([{{ paths | map("string") | commas }}])
