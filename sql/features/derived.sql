{# Each formula of a derived column, over readings. A time is in seconds since 1970 began. #}

{% macro difference(x, y) %}{{ x }} - {{ y }}{% endmacro %}

{# PostgreSQL raises where a quotient is too small for a double. #}
{% macro ratio(x, y) -%}
case when abs({{ y }}) > 1e-100 then {{ engine.factor(x) }} / {{ y }} end
{%- endmacro %}

{% macro days_between(end, start) %}({{ end }} - {{ start }}) / 86400{% endmacro %}

{% macro hour(time) %}floor({{ time }} / 3600) - 24 * {{ days(time) }}{% endmacro %}

{# 1970 began on a Thursday. #}
{% macro weekday(time) %}{{ days(time) }} + 4 - 7 * floor(({{ days(time) }} + 3) / 7){% endmacro %}

{% macro day(time) %}{{ in_calendar("day", time) }}{% endmacro %}
{% macro month(time) %}{{ in_calendar("month", time) }}{% endmacro %}
{% macro date(time) %}10000 * {{ in_calendar("year", time) }} + 100 * {{ month(time) }} + {{ day(time) }}{% endmacro %}

{% macro date_from() %}{% if varargs | length > 2 %}10000 * {{ varargs[0] }} + {% endif %}100 * {{ varargs[-2] }} + {{ varargs[-1] }}{% endmacro %}

{% macro days(time) %}floor({{ time }} / 86400){% endmacro %}
{% macro in_calendar(part, time) %}extract({{ word(part) }} from date '1970-01-01' + cast({{ days(time) }} as integer)){% endmacro %}
