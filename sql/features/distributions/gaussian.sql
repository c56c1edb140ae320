{# A distribution is one file in this folder, and its name is the kind's name.

   supports, measure   Where `supports` holds, the mean and variance of `measure` are counted
                       for each class. Any other value gives no evidence.
   parameters          Numbers made from a class's stored `mean` and `variance`.
   log_density         ln P(x | class), from the measure and those parameters, in their order.

   Gaussian: ln P = -ln(2 pi variance) / 2 - (x - mean)^2 / (2 variance) #}

{% macro supports(x) %}true{% endmacro %}
{% macro measure(x) %}{{ x }}{% endmacro %}

{% macro parameters() %}-ln(2 * pi() * variance) / 2, mean, 1 / (2 * variance){% endmacro %}

{% macro log_density(x, peak, mean, steepness) -%}
{% set deviation %}({{ x }} - {{ mean }}){% endset %}
{{ peak }} - {{ engine.factor(deviation) }} * {{ engine.factor(deviation) }} * {{ steepness }}
{%- endmacro %}
