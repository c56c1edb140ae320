{# Dates and times, as whole seconds since 1970 began. An instant with a zone is taken in UTC.

   Text is taken apart here, since each engine's own parser heeds the session's settings. #}

{# Lower-case text, where the engine could not tell the seconds at a glance. #}
{% macro leftover(seconds, text) %}case when {{ seconds }} is null then {{ text }} end{% endmacro %}

{% macro zone(text, local_time) %}{{ engine.replace_all(engine.lower(text), local_time, "") }}{% endmacro %}

{# The date's three fields and the clock's. A T parts them too, which leaves "oc" of October. #}
{% macro fields(text, local_time, zone_pattern) -%}
{% set rest = zone(text, local_time) %}
case when {{ rest }} <> {{ engine.lower(text) }} and {{ engine.replace_all(rest, zone_pattern, "") }} = '' then {{ engine.split(engine.replace_all(engine.lower(without_end(text, rest)), "([^0-9a-z]|t|[ap]m)+", " ")) }} end
{%- endmacro %}

{% macro without_end(text, end) %}left({{ text }}, length({{ text }}) - length({{ end }})){% endmacro %}

{% macro number(fields, place) %}{{ engine.try_double(engine.item(fields, place | integer)) }}{% endmacro %}
{% macro by_order(fields, year_first, year_last) -%}
case when length({{ engine.item(fields, 1 | integer) }}) = 4 then {{ year_first }} else {{ year_last }} end
{%- endmacro %}

{% macro year(fields) %}{{ by_order(fields, number(fields, 1), in_century(engine.item(fields, 3 | integer), number(fields, 3))) }}{% endmacro %}
{% macro in_century(text, year) -%}
{{ year }} + case when length({{ text }}) = 4 then 0 when {{ year }} < 69 then 2000 else 1900 end
{%- endmacro %}

{% macro month(fields, place, names) -%}
{{ by_order(fields, number(fields, 2), named_or_numbered(fields, place, names)) }}
{%- endmacro %}
{% macro named_or_numbered(fields, place, names) -%}
coalesce({{ number(fields, place) }}, {{ engine.position(engine.strings(names), engine.item(fields, place | integer)) }})
{%- endmacro %}

{% macro day(fields, place) %}{{ by_order(fields, number(fields, 3), number(fields, place)) }}{% endmacro %}

{# The seconds from midnight UTC. #}
{% macro clock(text, fields, zone) -%}
{% set hour, offset = number(fields, 4), engine.replace_all(zone, "[^0-9]", "") %}
3600 * coalesce(case when {{ engine.lower(text) }} like '%am%' then mod(cast({{ hour }} as integer), 12) when {{ engine.lower(text) }} like '%pm%' then mod(cast({{ hour }} as integer), 12) + 12 else {{ hour }} end, 0)
            + 60 * coalesce({{ number(fields, 5) }}, 0) + coalesce({{ number(fields, 6) }}, 0)
            - case when {{ zone }} like '%-%' then -1 else 1 end * (3600 * coalesce({{ digits(offset, 1) }}, 0) + 60 * coalesce({{ digits(offset, 3) }}, 0))
{%- endmacro %}
{% macro digits(text, start) %}{{ engine.try_double(two_from(text, start)) }}{% endmacro %}
{% macro two_from(text, start) %}substr({{ text }}, {{ start | integer }}, 2){% endmacro %}

{# Years that begin in March end with their leap day, and their months follow a pattern. #}
{% macro seconds(year, month, day, clock) -%}
{% set from_march %}({{ year }} - case when {{ month }} < 3 then 1 else 0 end){% endset %}
case when {{ month }} between 1 and 12 and {{ day }} between 1 and 31 then {{ clock }} + 86400 * ({{ day }} - 719469
            + floor(({{ month }} + case when {{ month }} < 3 then 9 else -3 end) * 30.6e0 + 0.5e0)
            + 365 * {{ from_march }} + floor({{ from_march }} / 4) - floor({{ from_march }} / 100) + floor({{ from_march }} / 400)) end
{%- endmacro %}

{# From the year 1 to the year 9999. #}
{% macro in_range(seconds) %}case when {{ seconds }} between -62135596800 and 253402300799 then {{ seconds }} end{% endmacro %}
