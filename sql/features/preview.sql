-- A sample's rows as the model reads them.
with {{ chain }}
select {% for x in outputs %}{{ x }} as column_{{ loop.index | integer }}{% if not loop.last %}, {% endif %}{% endfor +%}
from {{ last }}
