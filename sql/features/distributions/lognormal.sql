{# Lognormal: ln x is Gaussian, and ln P = ln Gaussian(ln x) - ln x. #}
{% import "features/distributions/gaussian.sql" as gaussian %}

{% macro supports(x) %}{{ x }} > 0{% endmacro %}
{% macro measure(x) %}ln({{ x }}){% endmacro %}

{% macro parameters() %}{{ gaussian.parameters() }}{% endmacro %}

{% macro log_density(log_x, peak, mean, steepness) -%}
{{ gaussian.log_density(log_x, peak, mean, steepness) }} - {{ log_x }}
{%- endmacro %}
