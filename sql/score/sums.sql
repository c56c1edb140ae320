-- For each row in order, what some of the features add to each class's score.
with {{ chain }}
select {% for sum in sums %}{{ engine.double(sum) }} as {{ sum }}{% if not loop.last %}, {% endif %}{% endfor +%}
from {{ last }}
{% if ordered %}
order by __nb_row asc
{% endif %}
