-- Reads rows of text. Yields them with each column cast to the type that was found to fit it.
select {% for name, type in columns %}
cast(file_rows.{{ name | identifier }} as {{ type | identifier }}) as {{ name | identifier }}{% if not loop.last %}, {% endif %}
{% endfor %}

from ({{ rows }}) as file_rows
