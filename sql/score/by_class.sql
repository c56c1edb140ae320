{% import "score/reasons.sql" as list %}
-- What each column of each row, and each token, adds to the score of every class.
with {{ chain }},
{{ list.listed(reasons, last, [word("__nb_row"), klass]) }},
placed as (
    select *, generate_subscripts(amounts, 1) as place from listed
)
select
    __nb_row - 1 as "row",
    {{ list.feature(reasons) }} as feature,
    {{ list.value(reasons) }} as value,
    list(amounts[place] order by {{ klass }} asc) as scores
from placed
group by __nb_row, place, feature, value  -- a text of one word may be a category and a token
order by all asc
