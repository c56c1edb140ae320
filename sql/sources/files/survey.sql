-- Reads rows of text, which proves that the reader accepts them. Yields, for each column, its
-- cells, what it holds, and whether that has a line break. A blank column holds NULL, and any
-- other the last of these that it has:
--   other      anything but the following
--   ambiguous  1.234, where the point may set off thousands
--   point      1.5
--   local      what may be a number in a local format, such as 1,5 or $2
{% from "sources/files/readers.sql" import cells_of %}
with cells as (
    {{ cells_of(rows, columns) }}
),
ranked as (
    select name, contains(cell, chr(10)) or contains(cell, chr(13)) as has_break, case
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
select name, count(*), ['other', 'ambiguous', 'point', 'local'][max(rank) + 1], bool_or(has_break)
from ranked
group by name
