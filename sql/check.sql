-- For each column, one of its values that cannot be read, or NULL if all can.
with {{ chain }}
select {% for check in checks.values() %}min({{ check }}) as problem_{{ loop.index | integer }}{% if not loop.last %},
       {%+ endif %}{% endfor +%}
from {{ last }}
