-- Every input row, with its most probable class and the probability of each class.
with {{ chain }}
select
    {{ engine.input_columns(helpers) }}
{%- for name, value in outputs.items() %},
    {{ value }} as {{ name | identifier }}
{%- endfor +%}
from {{ last }}
{% if guard %}
{{ engine.preconditions(outputs | list) }}
{% endif %}
{% if ordered %}
order by __nb_row asc
{% endif %}
