-- Reads rows of text. Yields, for each column, the type that keeps the sense of all its cells.
-- Codes such as 007, +15550100 or 12E3, and numbers with more digits than a double, stay text.
{% from "sources/files/readers.sql" import cells_of %}
{% set some_rows %}{{ rows }}{% if limit %} limit {{ limit | integer }}{% endif %}{% endset %}
with cells as (
    {{ cells_of(some_rows, columns) }}
),
kinds as (
    select distinct name, case
        when regexp_full_match(cell, ' *(0|-?[1-9]\d{0,14}) *') then 'whole'
        when regexp_full_match(cell, ' *-?[1-9]\d* *') and try_cast(cell as bigint) is not null then 'long'
        when regexp_full_match(cell, ' *-?(((0|[1-9]\d*)?\.\d+)([eE][-+]?\d\d?)?|[1-9][eE][-+]\d\d?) *')
             and (strlen(cell) <= 17 or strlen(trim(regexp_replace(cell, '[eE].*|\D', '', 'g'), '0')) <= 17)
            then 'fraction'
        when regexp_full_match(cell, ' *[1-9]\d{3}-\d\d-\d\d *') and try_cast(cell as date) is not null then 'date'
        when trim(cell) in ('true', 'false') then 'boolean'
        else 'text' end as kind
    from cells
    where trim(cell) <> ''
)
select name, case
    when bool_and(kind in ('whole', 'long')) then 'BIGINT'
    when bool_and(kind in ('whole', 'fraction')) then 'DOUBLE'
    when bool_and(kind = 'date') then 'DATE'
    when bool_and(kind = 'boolean') then 'BOOLEAN'
    else 'VARCHAR' end as type
from kinds
group by name
