-- Reads files. Yields their rows in order, with the columns matched by name, and with each
-- partition's value looked up by the file that the row came from.
{% from "sources/files/readers.sql" import column, partition %}
{% for scan, partitions in parts %}
select {% for name, cell in scan.columns.items() %}{{ column(name, cell, types) }}{% if not loop.last %}, {% endif %}{% endfor %}
{% for name, type, values in partitions %},
       {{ column(name, partition(type, values), types) }}
{%- endfor +%}
from {{ scan.reader }}
{% if scan.condition %}
where {{ scan.condition }}
{% endif %}
{% if not loop.last %}
union all by name
{% endif %}
{% endfor %}
