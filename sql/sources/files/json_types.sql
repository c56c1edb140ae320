-- Reads every record of some JSON files. Is bound, not run, for the type that fits each key.
from read_json(
    [{{ paths | map("string") | commas }}],
    records = true, sample_size = -1, maximum_sample_files = -1, union_by_name = true,
    map_inference_threshold = -1, field_appearance_threshold = 0, case_insensitive_keys = true,
    hive_partitioning = false
)
