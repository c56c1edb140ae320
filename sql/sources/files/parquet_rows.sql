-- Reads the footers of Parquet files. Yields the number of rows in each.
select file_name, num_rows from parquet_file_metadata([{{ paths | map("string") | commas }}])
