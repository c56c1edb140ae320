-- Reads the footers of Parquet files. Is bound, not run, for the union of their columns.
from read_parquet([{{ paths | map("string") | commas }}], union_by_name = true, hive_partitioning = false)
