{# PostgreSQL, where it differs from duckdb.sql. #}

{# A database that is not UTF8 refuses a statement with any character that it lacks, so these two
   write such characters in ASCII. Where the database may lack them, `unicode` is empty. #}
{% macro pattern(regex) %}{{ regex.encode("ascii", "backslashreplace").decode() | string }}{% endmacro %}
{% macro unicode(text) -%}
(select case getdatabaseencoding() when 'UTF8' then convert_from(decode({{ text.encode().hex() | string }}, 'hex'), 'UTF8') else '' end)
{%- endmacro %}

{% macro text(x) %}cast({{ x }} as text){% endmacro %}
{% macro double(x) %}cast({{ x }} as float8){% endmacro %}
{% macro trim(text) %}regexp_replace({{ text }}, {{ pattern("^[{0}]+|[{0}]+$".format(" \u00a0\u2007\u2009\u202f\u3000")) }}, '', 'g'){% endmacro %}
{% macro bytewise(text) %}({{ text }} collate "C"){% endmacro %}
{% macro distinct_count(x) %}count(distinct {{ x }}){% endmacro %}

{% macro compose(text) -%}
case getdatabaseencoding() when 'UTF8' then normalize({{ text }}) else {{ text }} end
{%- endmacro %}
{% macro without_nul(text) %}{{ text }}{% endmacro %}
{% macro needs_cleaning(text) %}not {{ is_plain(text) }}{% endmacro %}
{% macro is_plain(text) %}({{ text }} !~ '^ | $|[^ -~]'){% endmacro %}
{% macro spellings(texts) -%}
array[{% for text in texts %}{{ unicode(text) if text in ("–", "—") else text | string }}{% if not loop.last %}, {% endif %}{% endfor %}]
{%- endmacro %}

{# JSON has ISO dates, whatever DateStyle is. #}
{% macro iso(x) %}(to_jsonb({{ x }}) #>> '{}'){% endmacro %}
{% macro in_utc(x) %}{{ iso(x) }}::timestamptz at time zone 'UTC'{% endmacro %}
{% macro seconds(x) -%}
case when {{ is_moment(x) }} then floor(cast(extract(epoch from cast({{ moment_text(x) }} as timestamp)) as float8)) end
{%- endmacro %}
{% macro moment_text(x) -%}
replace(case when {{ base_type(x) }} = 'timestamptz'::regtype then {{ iso(in_utc(x)) }} || '+00' else {{ iso(x) }} end, 'T', ' ')
{%- endmacro %}

{% macro try_double(text) -%}
case when {{ text }} ~* '^ *[-+]?(([0-9]+[.]?[0-9]*|[.][0-9]+)(e[-+]?[0-9]+)?|nan|inf|infinity) *$' then cast({{ text }} as float8) end
{%- endmacro %}

{# There is no function that raises, but a failed cast quotes its text. #}
{% macro fail(message) %}cast({{ message }} as float8){% endmacro %}

{# A result too small for a double is an error here, not 0. #}
{% macro exp(x) %}case when {{ x }} > -690 then exp({{ x }}) else 0 end{% endmacro %}
{% macro factor(x) %}case when abs({{ x }}) < 1e-150 then 0 else {{ x }} end{% endmacro %}

{# Beside an untyped NULL, a domain becomes the type that it is built on. #}
{% macro base_type(x) %}pg_typeof(coalesce({{ x }}, null)){% endmacro %}
{# Every branch must be valid for every type, and only text can be cast from and to them all. #}
{% macro is_numeric(x) %}{{ base_type(x) }} in ('int2'::regtype, 'int4', 'int8', 'float4', 'float8', 'numeric'){% endmacro %}
{% macro is_text(x) %}{{ base_type(x) }} = 'text'::regtype{% endmacro %}
{% macro is_boolean(x) %}{{ base_type(x) }} = 'bool'::regtype{% endmacro %}
{% macro is_fraction(x) %}{{ base_type(x) }} in ('float4'::regtype, 'float8', 'numeric'){% endmacro %}
{% macro is_moment(x) %}{{ base_type(x) }} in ('date'::regtype, 'timestamp', 'timestamptz'){% endmacro %}
{% macro any_double(x) -%}
case when {{ base_type(x) }} = 'float4'::regtype then {{ text(x) }}::float4 else {{ text(x) }}::float8 end
{%- endmacro %}

{% macro list(items) %}array[{{ items | commas }}]{% endmacro %}
{% macro split(text) %}string_to_array({{ text }}, ' '){% endmacro %}
{% macro text_list(x) %}cast({{ x }} as text[]){% endmacro %}
{% macro among(x, items) %}{% set listed = items | list %}{% if listed %}{{ x }} in ({{ listed | commas }}){% else %}({{ x }} <> {{ x }}){% endif %}{% endmacro %}
{% macro position(list, value) %}array_position({{ list }}, {{ value }}){% endmacro %}

{% macro numbers(values) %}{{ ("{%s}" % (values | json)[1:-1]) | string }}{% endmacro %}
{% macro doubles(values) %}{{ numbers(values) }}::float8[]{% endmacro %}
{% macro integers(values) %}{{ numbers(values) }}::integer[]{% endmacro %}
{% macro strings(texts) %}{{ list(texts | map("string")) }}::text[]{% endmacro %}

{% macro is_ascii(text) %}octet_length(convert_to({{ text }}, 'UTF8')) = length({{ text }}){% endmacro %}
{# ICU lower-cases two letters by their context; DuckDB never does. #}
{% macro fold_case(text) %}(lower({{ translate(text, "Σİ", "σi") }} collate "und-x-icu") collate "C"){% endmacro %}
{% macro translate(text, old, new) %}translate({{ text }}, {{ unicode(old) }}, {{ unicode(new) }}){% endmacro %}
{% macro has_match(text, regex) %}{{ text }} ~ {{ pattern(regex) }}{% endmacro %}
{% macro matches_of(text, regex) %}array(select found[1] from regexp_matches({{ text }}, {{ pattern(regex) }}, 'g') as found){% endmacro %}
{% macro each(list, name, result) %}array(select {{ result }} from unnest({{ list }}) as {{ name }}){% endmacro %}
{% macro substrings(text, length) -%}
array(select substr({{ text }}, __nb_at, {{ length | integer }}) from generate_series(1, length({{ text }}) - {{ (length - 1) | integer }}) as __nb_at)
{%- endmacro %}
{% macro distinct_texts(list) %}array(select distinct __nb_text collate "C" from unnest({{ list }}) as __nb_text){% endmacro %}
{# What counts as a letter depends on the server's locale, so the ranges are spelled out. #}
{% macro alphanumeric_runs(text) -%}
regexp_split_to_array({{ fold_case(text) }}, {{ pattern("[^%s]+" % word_characters()) }})
{%- endmacro %}
{% macro without_blanks(list) %}array_remove({{ list }}, ''){% endmacro %}
{% macro runs(words, length) -%}
array(select array_to_string({{ words }}[word_at : word_at + {{ (length - 1) | integer }}], ' ') from generate_series(1, cardinality({{ words }}) - {{ (length - 1) | integer }}) as word_at)
{%- endmacro %}

{% macro bucket(values, size) %}abs(hash_record_extended(row({{ values | commas }}), 0) % {{ size | integer }}){% endmacro %}
{% macro uniform(seed) -%}
hashint8extended(row_number() over (), {{ seed | integer }}) / 18446744073709551616e0::float8 + 0.5
{%- endmacro %}

{# There is no `* exclude`, so the input's columns travel as one record. #}
{% macro carry_input(alias) %}{{ alias }} as __nb_record{% endmacro %}
{% macro only_input(helpers) %}__nb_record{% endmacro %}
{% macro input_columns(helpers) %}(__nb_record).*{% endmacro %}
{# Otherwise the planner copies an expression into each of its uses, step after step. #}
{% macro no_inlining() %} offset 0{% endmacro %}
{# any_double goes through text, which has all its digits only with this setting. It is checked
   once, before any row is read, and lasts until the transaction ends. #}
{% macro preconditions(names) -%}
where (select case when current_setting('extra_float_digits')::integer < 1 then set_config('extra_float_digits', '1', true) else '' end) is not null
{%- endmacro %}
{% macro barrier(x) %}{{ x }}{% endmacro %}

{# There are no lambdas, so these are subqueries. #}
{% macro let(values, body) -%}
(select {{ body }} from (
            select {% for name, value in values.items() %}{{ value }} as {{ word(name) }}{% if not loop.last %},
                   {%+ endif %}{% endfor %} offset 0
        ) as __nb_named)
{%- endmacro %}
{% macro walk(roots, depth, next) -%}
array(
            with recursive __nb_path(__nb_node) as (
                select unnest({{ roots }})
                union all
                select {{ next }} from __nb_path where __nb_node > 0
            )
            select -__nb_node from __nb_path where __nb_node < 0 order by __nb_node desc
        )
{%- endmacro %}
{% macro items(list, positions) -%}
array(select ({{ list }})[__nb_at] from unnest({{ positions }}) as __nb_at)
{%- endmacro %}
{% macro list_sum(list) %}(select sum(__nb_item) from unnest({{ list }}) as __nb_item){% endmacro %}

{% macro count_if(test) %}count(*) filter (where {{ test }}){% endmacro %}
