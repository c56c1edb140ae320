-- For each column, one of its values that cannot be used, or NULL if all can.
{% if chain %}
with {{ chain }}
{% endif %}
select
{% for check in checks.values() %}
    min(problem_{{ loop.index | integer }}) as problem_{{ loop.index | integer }}{% if not loop.last %},{% endif +%}
{% endfor %}
from (
    select
{% for check in checks.values() %}
        {{ check.problem }} as problem_{{ loop.index | integer }}{% if not loop.last %},{% endif +%}
{% endfor %}
    from {{ last }}
    where {% for check in checks.values() %}{{ check.reading }} is null{% if check.also_negative %} or {{ check.reading }} < 0{% endif %}{% if not loop.last %} or {% endif %}{% endfor +%}
) as suspects
