-- The number of rows in a source.
select count(*) as n from {{ source }} as input_rows
