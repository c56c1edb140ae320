-- A user's own table of counts: feature, value and class as text, and the count.
select {% for key in keys %}{{ engine.text(key.name | identifier) }} as key_{{ loop.index | integer }}, {% endfor %}
{{- engine.try_double(engine.text(amount.name | identifier)) }} as amount
from {{ source }} as counts
