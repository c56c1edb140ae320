{# Spark SQL, where it differs from duckdb.sql. #}

{% macro text(x) %}cast({{ x }} as string){% endmacro %}
{% macro double(x) %}cast({{ x }} as double){% endmacro %}
{% macro any_double(x) %}{{ double(x) }}{% endmacro %}
{% macro trim(text) %}btrim({{ text }}, {{ " \u00a0\u2007\u2009\u202f\u3000" | string }}){% endmacro %}
{% macro fail(message) %}raise_error({{ message }}){% endmacro %}
{# A cast to string has dropped any collation already. #}
{% macro bytewise(text) %}{{ text }}{% endmacro %}

{% macro pattern(regex) %}{{ regex | string }}{% endmacro %}
{% macro replace_all(text, regex, new) %}regexp_replace({{ text }}, {{ pattern(regex) }}, {{ new | string }}){% endmacro %}
{# Spark SQL has no function for this, but ships with ICU. `reflect` would turn NULL into 'null'. #}
{% macro compose(text) -%}
case when {{ text }} is not null then reflect('com.ibm.icu.text.Normalizer', 'compose', {{ text }}, false) end
{%- endmacro %}
{# `reflect` cannot run in a lambda, so the texts are joined by a code point that is no character. #}
{% macro compose_each(texts) -%}
{% set whole %}array_join({{ texts }}, {{ "\uffff" | string }}){% endset %}
split({{ compose(whole) }}, {{ "\uffff" | string }})
{%- endmacro %}
{% macro needs_cleaning(text) %}not {{ is_plain(text) }}{% endmacro %}
{% macro is_plain(text) -%}
(length({{ text }}) = octet_length({{ text }}) and {{ text }} >= '!' and right({{ text }}, 1) >= '!')
{%- endmacro %}

{# A column of any type can be cast to a variant, and a variant to any type. #}
{% macro fraction(x) %}try_cast(cast({{ x }} as variant) as double){% endmacro %}
{% macro moment_text(x) -%}
case when {{ is_moment(x) }} then concat(cast(timestampadd(microsecond, unix_micros(try_cast(cast({{ x }} as variant) as timestamp)), timestamp_ntz'1970-01-01 00:00:00') as string), '+00') else {{ text(x) }} end
{%- endmacro %}

{# Spark's cast would also take '1d' and '1f' for numbers. #}
{% macro try_double(text) -%}
case when {{ text }} not rlike '[0-9.][dDfF] *$' then try_cast({{ text }} as double) end
{%- endmacro %}

{% macro is_numeric(x) %}typeof({{ x }}) not in ('string', 'boolean'){% endmacro %}
{% macro is_text(x) %}typeof({{ x }}) = 'string'{% endmacro %}
{% macro is_boolean(x) %}typeof({{ x }}) = 'boolean'{% endmacro %}
{% macro seconds(x) -%}
case when typeof({{ x }}) in ('date', 'timestamp', 'timestamp_ntz') then floor(timestampdiff(microsecond, timestamp_ntz'1970-01-01 00:00:00', try_cast({{ moment_text(x) }} as timestamp_ntz)) / 1000000) * 1e0 end
{%- endmacro %}
{% macro is_moment(x) %}typeof({{ x }}) = 'timestamp'{% endmacro %}
{% macro is_fraction(x) %}left(typeof({{ x }}), 5) in ('doubl', 'float', 'decim'){% endmacro %}

{% macro list(items) %}array({{ items | commas }}){% endmacro %}
{% macro split(text) %}split({{ text }}, ' '){% endmacro %}
{% macro text_list(x) %}cast({{ x }} as array<string>){% endmacro %}
{% macro list_as_text(list) %}array_join({{ list }}, chr(31)){% endmacro %}
{% macro item(list, position) %}try_element_at({{ list }}, {{ position }}){% endmacro %}
{% macro among(x, items) %}{% set listed = items | list %}{% if listed %}{{ x }} in ({{ listed | commas }}){% else %}({{ x }} <> {{ x }}){% endif %}{% endmacro %}
{% macro position(list, value) %}nullif(cast(array_position({{ list }}, {{ value }}) as int), 0){% endmacro %}

{% macro numbers(values, type) -%}
cast({% if values | length %}split({{ (values | json)[1:-1] | string }}, ','){% else %}array(){% endif %} as array<{{ word(type) }}>)
{%- endmacro %}
{% macro doubles(values) %}{{ numbers(values, "double") }}{% endmacro %}
{% macro integers(values) %}{{ numbers(values, "int") }}{% endmacro %}
{# from_json is run for each row, so it serves only for vocabularies, which are joined. #}
{% macro strings(texts) -%}
{% if texts | length <= 5000 %}{{ text_list(list(texts | map("string"))) }}
{%- else %}from_json({{ texts | json | string }}, 'array<string>'){% endif %}
{%- endmacro %}

{% macro unzip(names, lists) %}inline(arrays_zip({{ lists | commas }})) as ({{ names | commas }}){% endmacro %}

{% macro is_ascii(text) %}length({{ text }}) = octet_length({{ text }}){% endmacro %}
{# Java lower-cases these two letters by their context; DuckDB never does. #}
{% macro fold_case(text) %}lower(translate({{ text }}, 'Σİ', 'σi')){% endmacro %}
{% macro has_match(text, regex) %}{{ text }} rlike {{ pattern(regex) }}{% endmacro %}
{% macro matches_of(text, regex) %}regexp_extract_all({{ text }}, {{ pattern(regex) }}, 0){% endmacro %}
{% macro joined(texts) %}array_join({{ texts }}, ' '){% endmacro %}
{% macro each(list, name, result) %}transform({{ list }}, {{ name }} -> {{ result }}){% endmacro %}
{# A sequence is never empty: one that ends before its start counts down. #}
{% macro substrings(text, length) -%}
transform(sequence(1, greatest(length({{ text }}), 1)), __nb_at -> if(__nb_at + {{ (length - 1) | integer }} <= length({{ text }}), substring({{ text }}, __nb_at, {{ length | integer }}), ''))
{%- endmacro %}
{% macro distinct_texts(list) %}array_distinct({{ list }}){% endmacro %}
{% macro alphanumeric_runs(text) -%}
split({{ fold_case(text) }}, {{ "[^\\p{L}\\p{M}\\p{N}_]+" | string }})
{%- endmacro %}
{% macro without_blanks(list) %}array_remove({{ list }}, ''){% endmacro %}
{% macro runs(words, length) -%}
transform({{ words }}, (word, word_at) -> if(word_at + {{ length | integer }} <= size({{ words }}), array_join(slice({{ words }}, word_at + 1, {{ length | integer }}), ' '), ''))
{%- endmacro %}

{# xxhash64 passes over NULL, and so would not tell where it stands. #}
{% macro bucket(values, size) %}pmod(xxhash64({% for x in values %}{{ x }}, isnull({{ x }}), {% endfor %}0), {{ size | integer }}){% endmacro %}
{% macro uniform(seed) %}rand({{ seed | integer }}){% endmacro %}
{# A name that has to be written as identifier(...) cannot be qualified. #}
{% macro input_column(name) %}{{ name | identifier }}{% endmacro %}
{% macro input_columns(helpers) %}* except ({{ helpers | commas }}){% endmacro %}
{% macro preconditions(names) %}{% endmacro %}
{% macro barrier(x) %}{{ x }}{% endmacro %}

{# On rows that are held in the driver, Spark would run this before it has folded the constants,
   and so parse each list for every row. A subquery makes it wait. #}
{% macro let(values, body) -%}
if((select true), {% for name, value in values.items() %}transform(array({{ value }}), {{ word(name) }} ->
            {%+ endfor %}{{ body }}{% for name in values %})[0]{% endfor %}, null)
{%- endmacro %}
{% macro walk(roots, depth, next) -%}
transform({{ roots }}, __nb_root -> -aggregate(sequence(1, {{ depth }}), __nb_root, (__nb_node, __nb_depth) ->
            case when __nb_node < 0 then __nb_node else {{ next }} end))
{%- endmacro %}
{# The operator cannot be parsed after a type such as array<int>. #}
{% macro shift_right(x, bits) %}shiftright({{ x }}, {{ bits }}){% endmacro %}
{% macro items(list, positions) %}transform({{ positions }}, __nb_at -> element_at({{ list }}, __nb_at)){% endmacro %}
{% macro list_sum(list) %}aggregate({{ list }}, 0e0, (__nb_sum, __nb_item) -> __nb_sum + __nb_item){% endmacro %}

{% macro spellings(texts) %}{{ strings(texts) }}{% endmacro %}
{% macro translate(text, old, new) %}translate({{ text }}, {{ old | string }}, {{ new | string }}){% endmacro %}
{% macro computed_once() %}{% endmacro %}
{% macro computed_each_time() %}{% endmacro %}
{% macro count_if(test) %}count_if({{ test }}){% endmacro %}
