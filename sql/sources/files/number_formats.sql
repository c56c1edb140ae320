-- Reads rows of text. Yields a row for each column whose distinct values are mostly numbers, with
-- an example that needs a decimal point, one that needs a comma, and one that could take either;
-- and whether its commas could part a survey's choices instead, as those of 1,2 and 1,3,4 could.
{% from "sources/files/readers.sql" import cells_of %}
with cells as (
    {{ cells_of(rows, columns) }}
),
spellings as (
    select distinct name, cell from cells
),
readings as (
    select name, cell,
           regexp_full_match(cell, {{ point | string }}) as by_point,
           regexp_full_match(cell, {{ comma | string }}) as by_comma,
           case when regexp_full_match(cell, ' *[1-9]\d?(, ?[1-9]\d?)+ *')
                then string_split(cell, ',')::int[] end as choices
    from spellings
    where trim(cell) not in ({{ missing | map("string") | commas }})
)
select name,
       min(cell) filter (by_point and not by_comma) as needs_point,
       min(cell) filter (by_comma and not by_point) as needs_comma,
       min(cell) filter (by_point and by_comma and regexp_matches(cell, '[.,]')) as either,
       bool_or((by_point or by_comma) and not regexp_full_match(cell, {{ plain | string }})) as is_local,
       list_sort(list_distinct(list(nullif(regexp_extract(cell, {{ unit | string }}), ''))
                               filter (by_point or by_comma))) as units,
       bool_and(choices is not null) filter (contains(cell, ',')) and max(len(choices)) > 2 as lists,
       bool_and(coalesce(choices[1] < choices[2], false)) filter (contains(cell, ',')) as rising
from readings
group by name
having 2 * count(*) filter (by_point or by_comma) > count(*)
order by name
