{# How a column of any type is read as the type that the model knows.

   `family` is the type that the column arrives in, or none if that is known only when the SQL
   runs. `otherwise` is what a value that cannot be read becomes: NULL, or an error. #}

{% macro number(x, family) -%}
{% if family in ("integer", "fraction") %}{{ engine.double(x) }}
{%- elif family == "boolean" %}{{ engine.double(truth(x)) }}
{%- elif family %}{{ engine.try_double(engine.text(x)) }}
{%- else %}case when {{ engine.is_numeric(x) }} then {{ engine.any_double(x) }} else {{ engine.try_double(engine.text(x)) }} end
{%- endif %}
{%- endmacro %}

{% macro truth(x) %}case when {{ x }} then 1 when not {{ x }} then 0 end{% endmacro %}

{# NaN compares as larger than any number in every engine. Squares overflow beyond this bound.
   Text that was not plainly a number gets a second look here, so that plain numbers skip it. #}
{% macro finite(number, markers, x, column, otherwise) -%}
case when abs({{ number }}) < 1e100
{%- if markers %} and not {{ engine.among(number, markers | map("double")) }}{% endif %} then {{ number }}
{%- if x %} when {{ number }} is null and {{ x }} is not null then {{ second_look(engine.text(x), column, otherwise) }}{% endif %} end
{%- endmacro %}

{% macro second_look(text, column, otherwise) -%}
case when {{ is_present(text, column) }} then coalesce({{ engine.try_double(engine.trim(text)) }}, case {{ text }} when 'true' then 1 when 'false' then 0 end
{%- if otherwise %}, {{ otherwise }}{% endif %}) end
{%- endmacro %}

{# A boolean is read as 1 or 0. #}
{% macro boolean(x, column, family, otherwise) -%}
{% if family == "boolean" %}{{ engine.double(truth(x)) }}
{%- else %}
{% set word = engine.lower(engine.trim(text(x, column, family, plain=true))) %}
{{ engine.double(words_as_truth(word, engine.text(x), column, otherwise)) }}
{%- endif %}
{%- endmacro %}

{% macro words_as_truth(word, text, column, otherwise) -%}
case when {{ engine.among(word, ("true", "t", "yes", "y", "1", "1.0") | map("string")) }} then 1 when {{ engine.among(word, ("false", "f", "no", "n", "0", "0.0") | map("string")) }} then 0
{%- if otherwise %} when {{ word }} is not null and {{ is_present(text, column) }} then {{ otherwise }}{% endif %} end
{%- endmacro %}

{% macro text(x, column, family, plain=false) -%}
{% set words = ("false", "true") if plain else column.booleans %}
{% if family == "fraction" %}{{ spelled(engine.double(x)) }}
{%- elif family == "integer" %}{{ engine.text(x) }}
{%- elif family == "boolean" %}{{ boolean_words(engine.text(x), words) }}
{%- elif family %}{{ engine.bytewise(engine.text(x)) }}
{%- else %}case when {{ engine.is_fraction(x) }} then {{ spelled(engine.any_double(x)) }}
{%- if words != ("false", "true") %} when {{ engine.is_boolean(x) }} then {{ boolean_words(engine.text(x), words) }}{% endif %} else {{ engine.bytewise(engine.text(x)) }} end
{%- endif %}
{%- endmacro %}

{% macro boolean_words(text, words) -%}
case {{ text }} when 'true' then {{ words[1] | string }} when 'false' then {{ words[0] | string }} end
{%- endmacro %}

{# Text without its padding, or NULL where it spells "missing". #}
{% macro cleaned(text, column) -%}
{% set value = engine.trim(text) if column.trim else text %}
{% if column.missing %}case when not {{ engine.among(value, column.missing | map("string")) }} then {{ value }} end
{%- else %}{{ value }}{% endif %}
{%- endmacro %}

{# A number as a category: 1 and 1.0 are both '1'. #}
{% macro spelled(number) -%}
case when abs({{ number }}) < 1e18 and {{ number }} = floor({{ number }}) then {{ engine.text(whole(number)) }} when abs({{ number }}) < 1e100 then {{ engine.text(number) }} end
{%- endmacro %}

{% macro whole(number) %}cast({{ number }} as bigint){% endmacro %}

{% macro truth_name(number) %}case {{ number }} when 1 then 'true' when 0 then 'false' end{% endmacro %}

{# Whether text is anything but a spelling of "missing". #}
{% macro is_present(text, column) -%}
{{ engine.position(engine.split(column.usual_missing | join(" ") | string), engine.trim(text)) }} is null
{%- if column.missing %} and not {{ engine.among(engine.trim(text), column.missing | map("string")) }}{% endif %}
{%- endmacro %}

{# The text of a value that was lost on the way from `x` to its reading; otherwise NULL. #}
{% macro unreadable(x, reading, column) -%}
case when {{ reading }} is null then case when {{ is_present(engine.text(x), column) }}
{%- if column.type == "number" %} and {{ engine.try_double(engine.trim(engine.text(x))) }} is null{% endif %} then {{ engine.text(x) }} end end
{%- endmacro %}

{% macro bad_weight(x, weight) -%}
case when {{ weight }} is null or {{ weight }} < 0 then coalesce({{ engine.text(x) }}, 'a missing value') end
{%- endmacro %}

{% macro refusal(x, before, after) -%}
{{ engine.fail(joined_text(before | string, engine.text(x), after | string)) }}
{%- endmacro %}

{% macro joined_text() %}concat({{ varargs | commas }}){% endmacro %}
