{# Estimates from counts, shared by estimation proper and by leave-one-out. #}

{# ln P(value | class), from the columns weight, class_total, value_total, overall_total,
   distinct_values and complement. #}
{% macro log_probability(alpha) -%}
case
        when complement then -ln((value_total - weight + {{ alpha | double }}) / (overall_total - class_total + {{ alpha | double }} * distinct_values))
        when class_total + {{ alpha | double }} > 0 then ln((weight + {{ alpha | double }}) / (class_total + {{ alpha | double }} * distinct_values))
        when overall_total > 0 then ln(value_total / overall_total)  -- a class with nothing to go on
        else 0
    end
{%- endmacro %}

{# Whether a column varies by more than the rounding of its mean. #}
{% macro varies() %}coalesce(overall_variance > 1e-30 * overall_mean * overall_mean, false){% endmacro %}

{# What a distribution's parameters are made from, given class_mean, class_variance,
   overall_mean and overall_variance. A class without values takes the column's.
   The rows that share `keys` are the classes of one feature. #}
{% macro floored_moments(variance_floor, distributions, keys, capped) -%}
{{ [variance_floor, 1e-18] | max | double }} as variance_floor,
        {{ scale(word("overall_mean"), word("class_mean"), is_positive(), keys, capped) }} as mean_scale,
        {{ scale(word("overall_variance"), word("class_variance"), class_varies(), keys, capped) }} as variance_scale,
        case
{% for name, distribution in distributions.items() if distribution.floors_mean is defined %}
            when distribution = {{ name | string }} then greatest(coalesce(class_mean, overall_mean), variance_floor * mean_scale)
{% endfor %}
            when class_mean is null then overall_mean
            else class_mean
        end as mean,
        greatest(coalesce(class_variance, overall_variance), variance_floor * variance_scale) as variance
{%- endmacro %}

{# What a floor is a share of. One far class inflates the column's own figure until the floor
   hides how the other classes differ, so it is capped by the lower quartile of the classes'. #}
{% macro scale(overall, by_class, is_usable, keys, capped) -%}
{% if capped %}
least({{ overall }}, 100 * quantile_disc(case when {{ is_usable }} then {{ by_class }} end, 0.25) over (partition by {{ keys | commas }}))
{%- else %}{{ overall }}{% endif %}
{%- endmacro %}
{% macro is_positive() %}class_mean > 0{% endmacro %}
{% macro class_varies() %}class_variance > 1e-24 * class_mean * class_mean{% endmacro %}
