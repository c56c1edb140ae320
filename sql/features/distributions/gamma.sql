{# Gamma, by the method of moments: shape = mean^2 / variance, and rate = mean / variance.
   ln P = shape ln rate - ln Gamma(shape) + (shape - 1) ln x - rate x #}

{% macro supports(x) %}{{ x }} > 0{% endmacro %}
{% macro measure(x) %}{{ x }}{% endmacro %}

{% macro shape() %}(mean * mean / variance){% endmacro %}
{% macro parameters() -%}
{{ shape() }} * ln(mean / variance) - lgamma({{ shape() }}), {{ shape() }} - 1, mean / variance
{%- endmacro %}

{% macro log_density(x, constant, power, rate) -%}
{{ constant }} + {{ power }} * ln({{ x }}) - {{ rate }} * {{ x }}
{%- endmacro %}
