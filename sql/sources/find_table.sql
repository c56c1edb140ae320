-- Each table or view, in any schema, that has one of two names: whether it is a view, and which.
select is_view, name = lower($1) as is_first, name = lower($2) as is_second
from (
    select false as is_view, lower(table_name) as name from duckdb_tables()
    union all
    select true, lower(view_name) from duckdb_views()
)
where is_first or is_second
