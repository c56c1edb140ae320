-- Reads rows of text, which proves that the reader accepts them. Yields, for each column, its
-- cells, and the last of these that it holds, or NULL if it is blank:
--   other      anything but the following
--   ambiguous  1.234, where the point may set off thousands
--   point      1.5
--   local      what may be a number in a local format, such as 1,5 or $2
{% from "sources/files/readers.sql" import cells_of %}
with cells as (
    {{ cells_of(rows, columns) }}
),
ranked as (
    select name, case
        when ascii(cell) between 65 and 122 then 0  -- a word
        when try_cast(cell as double) is not null then case
            when not contains(cell, '.') then 0
{% if not expects_point %}
            when regexp_matches(cell, '\.\d{3}\s*$') then 1
{% endif %}
            else 2 end
        when regexp_full_match(cell, '[^\dA-Za-z]*\d[^A-Za-z:/-]*([eE][-+]?\d+)?[^\dA-Za-z]*') then 3
        when trim(cell) <> '' then 0 end as rank
    from cells
)
select name, count(*), ['other', 'ambiguous', 'point', 'local'][max(rank) + 1]
from ranked
group by name
