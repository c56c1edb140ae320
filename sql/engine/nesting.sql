{# Layers of columns as lambdas. In each list of them, the last layer comes first. #}

{# Each is a function from a struct to the next, and takes the one before as its argument. #}
{% macro chained(result, reads, layers, start) -%}
{{ call(result, reads, {}) }}
{% for layer in layers %}
{{ call(state(layer, word("__nb_state")), layer.reads, layer.constants) }}
{% endfor %}
{{ start }}{% for _ in layers %}){% endfor %})
{%- endmacro %}

{# Up to its last argument. #}
{% macro call(body, reads, constants) -%}
invoke(lambda {{ (constants | list + [word("__nb_state")]) | commas }}:
{%- if reads %} invoke(lambda {{ reads | commas }}: {{ body }}{% for alias in reads %}, __nb_state.{{ alias }}{% endfor %})
{%- else %} {{ body }}{% endif %},{% for constant in constants.values() %} {{ constant }},{% endfor %}
{%- endmacro %}

{# Each is in the body of the one before, and so sees all their columns. #}
{% macro enclosed(layers, constants, row) -%}
invoke(lambda {{ (constants | list + [word("__nb_input")]) | commas }}:
{% for layer in layers[1:] | reverse %}
invoke(lambda {{ layer.made | commas }}:
{% endfor %}
{{ state(layers[0], none) }}
{%- for layer in layers[1:] %},
{{ layer.made.values() | commas }})
{%- endfor %},
{{ (constants.values() | list + [row]) | commas }})
{%- endmacro %}

{% macro state(layer, earlier) -%}
struct_pack({% for alias in layer.carried %}{{ alias }} := {% if earlier %}{{ earlier }}.{% endif %}{{ alias }}, {% endfor %}
{%- for alias, expression in layer.made.items() %}{{ alias }} := {{ expression }}{% if not loop.last %}, {% endif %}{% endfor %})
{%- endmacro %}
