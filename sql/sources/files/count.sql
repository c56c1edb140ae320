-- Reads some files. Yields the number of their rows.
select count(*) from ({{ rows }})
