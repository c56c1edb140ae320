-- Each table or view, in any schema, that has one of two names: its rows if it is a table, and which.
select size, name = lower($1) as is_first, name = lower($2) as is_second
from (
    select estimated_size as size, lower(table_name) as name from duckdb_tables()
    union all
    select null, lower(view_name) from duckdb_views()
)
where is_first or is_second
