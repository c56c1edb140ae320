{# The probability of a row's own class, which is 0 for a label that was never seen in training.
   A sum over a few classes is quicker than a list of them, or than a CASE. #}
{% macro probability(actual, probabilities) -%}
coalesce({% if probabilities | length > 6 %}{{ engine.item(engine.list(probabilities), actual) }}
{%- else %}{% for p in probabilities %}cast({{ actual }} = {{ loop.index | integer }} as integer) * {{ p }}{% if not loop.last %} + {% endif %}{% endfor %}{% endif %}, 0)
{%- endmacro %}
