-- Reads a result. Yields it with the types that a spreadsheet lacks written as text.
select {% for name, native in columns %}
result_rows.{{ name | identifier }}{% if not native %}::varchar{% endif %}{% if not loop.last %}, {% endif %}
{% endfor %}

from result_rows
