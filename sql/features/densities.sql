{# The list of parameters that a row's `distribution` makes from its `mean` and `variance`. #}
{% macro parameters(distributions) -%}
case distribution
{% for name, distribution in distributions.items() %}
        when {{ name | string }} then [{{ distribution.parameters() }}]
{% endfor %}
    end
{%- endmacro %}
