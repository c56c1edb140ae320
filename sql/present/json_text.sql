-- Reads a result. Yields each row as one JSON object.
select to_json(struct_pack(*columns(*)))::varchar from result_rows
