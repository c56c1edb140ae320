-- Whether each table or view of a given name, in any schema, is a view.
select false from duckdb_tables() where lower(table_name) = lower($1)
union all
select true from duckdb_views() where lower(view_name) = lower($1)
