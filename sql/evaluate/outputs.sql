-- The outputs of scoring alone, without the input's columns.
with {{ chain }}
select {% for name, value in outputs.items() %}{{ value }} as {{ name | identifier }}{% if not loop.last %},
       {%+ endif %}{% endfor +%}
from {{ last }}
