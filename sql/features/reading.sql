{# How a column of any type is read as the type that the model knows. The rule itself, and the
   reasons for it, are in sqlnb/core/missing.py.

   `family` is the type that the column arrives in, or none if that is known only when the SQL
   runs. `absent` is a list of the spellings of "missing". `otherwise` is what a value that cannot
   be read becomes: NULL, or an error. #}

{# Text #}

{# A value of any type, as the text that it would be in a file. #}
{% macro written(x, column, family) -%}
{% if family == "fraction" %}{{ fraction_text(x, engine.double(x), column) }}
{%- elif family == "integer" %}{{ engine.text(x) }}
{%- elif family == "boolean" %}{{ boolean_words(engine.text(x), column.booleans) }}
{%- elif family == "time" and column.cleaned %}{{ engine.bytewise(engine.moment_text(x)) }}
{%- elif family %}{{ engine.bytewise(engine.text(x)) }}
{%- else %}case when {{ engine.is_text(x) }} then {{ engine.bytewise(engine.text(x)) }} when {{ engine.is_fraction(x) }} then {{ fraction_text(x, engine.fraction(x), column) }}
{%- if column.booleans != ("false", "true") %} when {{ engine.is_boolean(x) }} then {{ boolean_words(engine.text(x), column.booleans) }}{% endif %}
{%- if column.cleaned %} when {{ engine.is_moment(x) }} then {{ engine.bytewise(engine.moment_text(x)) }}{% endif %} else {{ engine.bytewise(engine.text(x)) }} end
{%- endif %}
{%- endmacro %}

{# The same in DuckDB, from a row of its type and its text. #}
{% macro respelled(column, typed) -%}
{% set type %}{{ typed }}[1]{% endset %}
{% set text %}{{ typed }}[2]{% endset %}
{% set number %}if({{ type }} = 'FLOAT', {{ text }}::float, {{ text }}::double){% endset %}
case when {{ type }}[:5] in ('DOUBL', 'FLOAT', 'DECIM') then {{ engine.let({"__nb_number": number}, fraction_text(text, word("__nb_number"), column)) }}
             when {{ type }} = 'BOOLEAN' then {{ boolean_words(text, column.booleans) }}
{% if column.cleaned %}
             when {{ type }} = 'TIMESTAMP WITH TIME ZONE' then {{ engine.in_utc(text) }}
{% endif %}
             else {{ text }} end
{%- endmacro %}

{# A long whole DECIMAL is a code, and keeps the digits that a double would lose. #}
{% macro fraction_text(x, number, column) -%}
{% if column.cleaned %}
case when abs({{ number }}) between {{ rule.LONG_NUMBER | double }} and 1e37 then {{ engine.text(exact_whole(engine.text(x))) }} else {{ spelled(number) }} end
{%- else %}{{ spelled(number) }}{% endif %}
{%- endmacro %}

{% macro exact_whole(text) %}cast({{ text }} as decimal(38, 0)){% endmacro %}

{% macro boolean_words(text, words) -%}
case {{ text }} when 'true' then {{ words[1] | string }} when 'false' then {{ words[0] | string }} end
{%- endmacro %}

{% set odd_spaces = rule.ODD_SPACES | character_class %}
{% set padding = "^{0}+|{0}+$".format(rule.PADDING | character_class) %}
{% macro unpadded(text) %}{{ engine.replace_all(engine.replace_all(text, odd_spaces, " "), padding, "") }}{% endmacro %}
{% macro clean(text) %}{{ engine.compose(unpadded(text)) }}{% endmacro %}

{# The same, for every row: nearly all text is plain, and the test for that is cheap. #}
{% macro clean_if_needed(text) -%}
case when {{ engine.is_plain(text) }} then {{ text }} else {{ clean(text) }} end
{%- endmacro %}

{# Where NULL takes the same branch, a column that is stored by a dictionary keeps it. #}
{% macro clean_keeping_dictionary(text) -%}
case when {{ text }} is null or {{ engine.is_plain(text) }} then {{ text }} else {{ clean(text) }} end
{%- endmacro %}

{% macro clean_each(list) -%}
{% set tag = word("__nb_tag") %}
{% set trimmed %}case when {{ engine.is_plain(tag) }} then {{ tag }} else {{ unpadded(tag) }} end{% endset %}
{{ engine.compose_each(engine.each(list, tag, trimmed)) }}
{%- endmacro %}

{# Text as it is, unless it spells "missing", which text that is long and not padded cannot. #}
{% macro document(text, absent, longest, refusal) -%}
case when {{ length(text) }} > {{ limits.TEXT | integer }} then {{ engine.text(refusal) }}
             when {{ length(text) }} > {{ (longest + 16) | integer }} and {{ text }} not like '% ' then {{ text }}
             when {{ engine.position(absent, clean_if_needed(text)) }} is null then {{ text }} end
{%- endmacro %}
{% macro length(text) %}length({{ text }}){% endmacro %}

{% macro rewritten(text, rewrites) -%}
{% for _ in rewrites %}replace({% endfor %}{{ text }}{% for old, new in rewrites %}, {{ old | string }}, {{ new | string }}){% endfor %}
{%- endmacro %}

{% macro unless_missing(text, absent) -%}
case when {{ engine.position(absent, text) }} is null then {{ text }} end
{%- endmacro %}

{# A model's values are clean, so text that is one of them as it stands needs no cleaning. #}
{% macro unless_plain(text, found_when_clean) -%}
case when {{ engine.needs_cleaning(text) }} then {{ found_when_clean }} end
{%- endmacro %}

{# Numbers #}

{% macro number(x, family) %}{{ truth(x) if family == "boolean" else engine.double(x) }}{% endmacro %}

{# NaN compares as larger than any number in every engine. #}
{% macro finite(number, markers) -%}
case when abs({{ number }}) < {{ rule.LARGEST | double }}
{%- if markers %} and not {{ engine.among(number, markers | map("double")) }}{% endif %} then {{ number }} end
{%- endmacro %}

{# A column that may be text. Only what is not plainly a number is cleaned, and read again. #}
{% macro parsed(x, family, column, absent, otherwise) -%}
{% set from_text %}coalesce({{ engine.try_double(engine.text(x)) }}, {{ once_cleaned(x, second_look(CLEANED, column, absent, otherwise)) }}){% endset %}
{% if family %}{{ from_text }}{% else %}case when {{ engine.is_numeric(x) }} then {{ engine.any_double(x) }} else {{ from_text }} end{% endif %}
{%- endmacro %}

{# For many columns of text to share `parsed`. #}
{% macro with_name(x, name) %}row({{ name | string }}, {{ engine.text(x) }}){% endmacro %}

{% macro second_look(text, column, absent, otherwise) -%}
case when {{ is_present(text, absent) }} then coalesce({{ engine.try_double(rewritten(text, column.rewrites)) }}, case {{ text }} when 'true' then 1 when 'false' then 0 end
{%- if otherwise %}, {{ otherwise }}{% endif %}) end
{%- endmacro %}

{# An expression of a value's CLEANED text, for the few rows that need it. #}
{% set CLEANED = word("__nb_clean") %}
{% macro once_cleaned(x, expression) -%}
{% set text = engine.text(x) %}
{% set cleaned %}case when {{ engine.needs_cleaning(text) }} then {{ clean(text) }} else {{ text }} end{% endset %}
{{ engine.let({"__nb_clean": cleaned}, expression) }}
{%- endmacro %}

{% macro if_present(text, absent, then) %}case when {{ is_present(text, absent) }} then {{ then }} end{% endmacro %}
{% macro is_present(text, absent) %}{{ text }} is not null and {{ engine.position(absent, text) }} is null{% endmacro %}

{# A number as a category: 1 and 1.0 are both '1'. #}
{% macro spelled(number) -%}
case when abs({{ number }}) < 1e18 and {{ number }} = floor({{ number }}) then {{ engine.text(whole(number)) }} when abs({{ number }}) < {{ rule.LARGEST | double }} then {{ engine.text(number) }} end
{%- endmacro %}

{% macro whole(number) %}cast({{ number }} as bigint){% endmacro %}

{# Booleans, which are read as 1 or 0 #}

{% macro truth(x) %}{{ engine.double(one_or_zero(x)) }}{% endmacro %}
{% macro one_or_zero(x) %}case when {{ x }} then 1 when not {{ x }} then 0 end{% endmacro %}

{% macro word_as_truth(text, absent, otherwise) -%}
case when {{ engine.among(engine.lower(text), ("true", "t", "yes", "y", "1", "1.0") | map("string")) }} then {{ 1 | double }} when {{ engine.among(engine.lower(text), ("false", "f", "no", "n", "0", "0.0") | map("string")) }} then {{ 0 | double }}
{%- if otherwise %} when {{ is_present(text, absent) }} then {{ otherwise }}{% endif %} end
{%- endmacro %}

{% macro truth_name(number) %}case {{ number }} when 1 then 'true' when 0 then 'false' end{% endmacro %}

{# Values that cannot be used #}

{% macro unreadable(text, parsed, absent) -%}
case when {{ parsed }} is null and {{ is_present(text, absent) }} then {{ text }} end
{%- endmacro %}

{% macro unreadable_number(x, parsed, absent) %}{{ once_cleaned(x, unreadable(CLEANED, parsed, absent)) }}{% endmacro %}

{% macro bad_weight(x, weight) -%}
case when {{ weight }} is null or {{ weight }} < 0 then coalesce({{ engine.text(x) }}, 'a missing value') end
{%- endmacro %}

{# DuckDB takes error() to have side effects, and then will not let WHERE use an expression's alias,
   nor compute it once for several of its fields. A failed cast quotes its text too. #}
{% macro refusal(pieces, is_expression) -%}
{% set message %}concat({{ pieces | commas }}){% endset %}
{{ engine.double(message) if is_expression else engine.fail(message) }}
{%- endmacro %}
