{# Poisson: ln P = x ln rate - rate - ln x!. The last term is the same for every class, and is
   left out. A class of all zeros gets a small share of the column's rate, so that one event
   does not rule it out. #}

{% macro supports(x) %}{{ x }} >= 0 and {{ x }} = floor({{ x }}){% endmacro %}
{% macro measure(x) %}{{ x }}{% endmacro %}

{% set floors_mean = true %}
{% macro parameters() %}ln(mean), mean{% endmacro %}

{% macro log_density(x, log_rate, rate) %}{{ x }} * {{ log_rate }} - {{ rate }}{% endmacro %}
