-- Reads rows of text. Yields them with each column cast to the type that was found to fit it.
-- Only a cell of spaces can fail its cast, and it becomes NULL.
select {% for name, type in columns %}
{% if type == "VARCHAR" %}file_rows.{{ name | identifier }}{% else %}try_cast({% if type == "BOOLEAN" %}trim{% endif %}(file_rows.{{ name | identifier }}) as {{ type | identifier }}){% endif %} as {{ name | identifier }}{% if not loop.last %}, {% endif %}
{% endfor %}

from ({{ rows }}) as file_rows
