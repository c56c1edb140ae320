{# Everything that engines spell differently, as DuckDB spells it. The other files in this
   folder override only what differs. Templates reach these macros as `engine.<name>`.

   They write only ASCII of their own: a long query with any other character is slow to copy in
   Python, and slow to hand to DuckDB. #}

{% macro text(x) %}{{ x | operand }}::varchar{% endmacro %}
{% macro double(x) %}{{ x | operand }}::double{% endmacro %}
{% macro try_double(text) %}try_cast({{ text }} as double){% endmacro %}
{% macro trim(text) %}trim({{ text }}){% endmacro %}
{% macro lower(text) %}lower({{ text }}){% endmacro %}
{% macro fail(message) %}error({{ message }}){% endmacro %}
{% macro distinct_count(x) %}approx_count_distinct({{ x }}){% endmacro %}
{% macro count_if(test) %}count_if({{ test }})::bigint{% endmacro %}
{% macro exp(x) %}exp({{ x }}){% endmacro %}
{# A number that is about to be multiplied by itself, or by another that may be as small. #}
{% macro factor(x) %}{{ x }}{% endmacro %}

{# A regular expression, in the syntax that all three engines share, as a literal. #}
{% macro pattern(regex) %}{{ regex | visible_pattern | string }}{% endmacro %}
{% macro replace_all(text, regex, new) %}regexp_replace({{ text }}, {{ engine.pattern(regex) }}, {{ new | string }}, 'g'){% endmacro %}
{# Unicode's composed normal form, NFC. #}
{% macro compose(text) %}nfc_normalize({{ text }}){% endmacro %}
{# That would end at a NUL. #}
{% macro without_nul(text) %}replace({{ text }}, chr(0), ' '){% endmacro %}
{% macro compose_each(texts) %}{{ engine.each(texts, word("__nb_item"), engine.compose(word("__nb_item"))) }}{% endmacro %}
{# A quick test that only ASCII without padding passes. It names the text an odd number of times:
   DuckDB hashes expressions by XOR, and planning is quadratic in those that collide. #}
{% macro is_plain(text) %}({{ text }} is not null and length({{ text }}) = strlen({{ text }}) and {{ text }} >= '!' and ({{ text }})[-1] >= '!'){% endmacro %}
{# The same for a few rows. It is slower to run, and much quicker to plan. #}
{% macro needs_cleaning(text) %}regexp_matches({{ text }}, '^[^!-~]|[^!-~]$|[^\x00-\x7F]'){% endmacro %}
{# The spellings of "missing", as a list. #}
{% macro spellings(texts) -%}
{% if "".join(texts).isascii() %}{{ engine.strings(texts) }}{% else %}from_json({{ texts | ascii_json | string }}, '["varchar"]'){% endif %}
{%- endmacro %}

{# A date or a time as ISO text. An instant is written in UTC, whatever the session's zone. #}
{% macro moment_text(x) -%}
case when {{ is_moment(x) }} then {{ in_utc(x) }} else {{ text(x) }} end
{%- endmacro %}
{% macro in_utc(x) %}make_timestamp(epoch_us(try_cast({{ x }} as timestamptz)))::varchar || '+00'{% endmacro %}

{# A column's own collation, such as NOCASE, would merge categories. #}
{% macro bytewise(text) %}({{ text }} collate "binary"){% endmacro %}

{# For a column whose type is not known until the SQL runs. The tests fold away when it binds. #}
{% macro is_numeric(x) %}can_cast_implicitly({{ x }}, null::double){% endmacro %}
{% macro is_text(x) %}typeof({{ x }}) = 'VARCHAR'{% endmacro %}
{% macro is_boolean(x) %}typeof({{ x }}) = 'BOOLEAN'{% endmacro %}
{% macro is_fraction(x) %}typeof({{ x }})[:5] in ('DOUBL', 'FLOAT', 'DECIM'){% endmacro %}
{# The whole seconds since 1970 began, of a date or a time; or NULL, for text that takes a closer
   look. A cast to timestamp ignores a zone. #}
{% macro seconds(x) -%}
floor(case when {{ is_moment(x) }} then epoch(try_cast({{ x }} as timestamptz))
            when typeof({{ x }})[:4] in ('DATE', 'TIME') then epoch(try_cast({{ x }} as timestamp))
            when regexp_full_match({{ text(x) }}, '\d{4}-\d\d-\d\d([ T]\d\d:\d\d:\d\d(\.\d+)?(Z|\+00)?)?') then epoch(try_cast({{ text(x) }} as timestamp)) end)
{%- endmacro %}
{# Whether `moment_text` differs from `text`. #}
{% macro is_moment(x) %}typeof({{ x }}) = 'TIMESTAMP WITH TIME ZONE'{% endmacro %}
{% macro any_double(x) %}{{ double(x) }}{% endmacro %}
{# The same, in a branch that must also bind for a date. #}
{% macro fraction(x) %}{{ engine.any_double(x) }}{% endmacro %}

{% macro list(items) %}[{{ items | commas }}]{% endmacro %}
{% macro split(text) %}string_split({{ text }}, ' '){% endmacro %}
{% macro text_list(x) %}cast({{ x }} as varchar[]){% endmacro %}
{% macro list_as_text(list) %}array_to_string({{ list }}, chr(31)){% endmacro %}
{% macro item(list, position) %}({{ list }})[{{ position }}]{% endmacro %}
{# DuckDB would turn a long IN list, or list_contains, into a join, which loses the rows' order. #}
{% macro among(x, items) -%}
{% set listed = items | list %}
{% if 0 < listed | length < 5 %}{{ x }} in ({{ listed | commas }})
{%- else %}case when {{ x }} is not null then {{ position(list(listed), x) }} is not null end{% endif %}
{%- endmacro %}
{# NULL when the value is absent. #}
{% macro position(list, value) %}list_position({{ list }}, {{ value }}){% endmacro %}

{# One string cast to a list binds some forty times faster than as many literals. Scores repeat as
   counts do, and a long list writes each one only once. #}
{% macro doubles(numbers) -%}
{% set repeats = numbers | repeats %}
{% if repeats %}list_select({{ doubles(repeats[0]) }}, {{ integers(repeats[1]) }})
{%- else %}{{ numbers | json | string }}::double[]{% endif %}
{%- endmacro %}
{% macro integers(numbers) %}{{ numbers | json | string }}::integer[]{% endmacro %}
{% macro count_to(last) %}generate_series(1, {{ last }}){% endmacro %}
{% macro strings(texts) -%}
{% if texts | length <= 100 %}{{ list(texts | map("string")) }}
{%- else %}from_json({{ texts | json | string }}, '["varchar"]'){% endif %}
{%- endmacro %}

{# Select-list entries that turn lists of one length into rows. #}
{% macro unzip(names, lists) -%}
{% for name in names %}
unnest({{ lists[loop.index0] }}) as {{ name }}{% if not loop.last %},
           {%+ endif %}
{% endfor %}
{%- endmacro %}

{% macro is_ascii(text) %}length({{ text }}) = strlen({{ text }}){% endmacro %}
{% macro fold_case(text) %}lower({{ text }}){% endmacro %}
{% macro translate(text, old, new) %}translate({{ text }}, from_json({{ old | ascii_json | string }}, '"varchar"'), {{ new | string }}){% endmacro %}
{% macro has_match(text, regex) %}regexp_matches({{ text }}, {{ pattern(regex) }}){% endmacro %}
{% macro matches_of(text, regex) %}regexp_extract_all({{ text }}, {{ pattern(regex) }}){% endmacro %}
{% macro joined(texts) %}array_to_string({{ texts }}, ' '){% endmacro %}
{% macro each(list, name, result) %}list_transform({{ list }}, lambda {{ name }}: {{ result }}){% endmacro %}
{# Every so many characters in a row. #}
{% macro substrings(text, length) -%}
list_transform(range(1, length({{ text }}) - {{ length | integer }} + 2), lambda __nb_at: substring({{ text }}, __nb_at, {{ length | integer }}))
{%- endmacro %}
{# list_distinct builds a hash table for each list, so searching a short one is five times faster. #}
{% macro distinct_texts(list) -%}
invoke(lambda __nb_all: case when len(__nb_all) > 100 then list_distinct(__nb_all)
            else list_filter(__nb_all, lambda __nb_text, __nb_at: list_position(__nb_all, {{ bytewise(word("__nb_text")) }}) = __nb_at) end,
        {{ list }})
{%- endmacro %}
{# Lower-cased runs of letters, marks and digits, perhaps with empty ones among them. #}
{% macro alphanumeric_runs(text) -%}
string_split(regexp_replace(lower({{ text }}), '[^\p{L}\p{M}\p{N}_ ]+', ' ', 'g'), ' ')
{%- endmacro %}
{% macro without_blanks(list) %}list_filter({{ list }}, lambda word: strlen(word) > 0){% endmacro %}
{% macro runs(words, length) -%}
list_transform(range(1, len({{ words }}) - {{ length | integer }} + 2), lambda word_at: concat_ws(' '
{%- for step in range(length) %}, {{ words }}[word_at + {{ step | integer }}]{% endfor %}))
{%- endmacro %}

{# A hash of some values, from 0 to below `size`. #}
{% macro bucket(values, size) %}hash({{ values | commas }}) % {{ size | integer }}::ubigint{% endmacro %}
{# A repeatable number in [0, 1) for each row. #}
{% macro uniform(seed) -%}
hash(hash(row_number() over ()) // 2 + {{ seed | integer }}) / 18446744073709551616e0
{%- endmacro %}

{# Qualified, so that neither a macro's parameter nor the caller's query can stand in for it. #}
{% macro input_column(name) %}__nb_input.{{ name | identifier }}{% endmacro %}
{# How the input's own columns travel through the steps of a query and come out at its end. #}
{% macro carry_input(alias) %}{{ alias }}.*{% endmacro %}
{# Those that are not named __nb_*. Binding `* exclude` takes time in proportion to both widths. #}
{% macro input_columns(helpers) -%}
{% if helpers | length < 50 %}* exclude ({{ helpers | commas }}){% else %}columns('^([^_]|_([^_]|$)|__([^n]|$)|__n([^b]|$)|__nb([^_]|$))'){% endif %}
{%- endmacro %}
{# The same from one step to the next. #}
{% macro only_input(helpers) %}{{ engine.input_columns(helpers) }}{% endmacro %}
{# Begins a step that several others read. DuckDB streams it to them all. #}
{% macro computed_once() %}materialized {% endmacro %}
{% macro computed_each_time() %}not materialized {% endmacro %}
{# Ends a step whose results later steps use several times. #}
{% macro no_inlining() %}{% endmacro %}
{# DuckDB pushes a filter, or an aggregate above a join, down through the steps by copying each
   step's expressions into the next, which grows exponentially. It stops at one that can raise. #}
{% macro barrier(x) %}coalesce({{ x }}, error('no score')){% endmacro %}

{% macro as_label(text, sql_type) %}cast({{ text }} as {{ sql_type | type_name }}){% endmacro %}

{# A filter that runs once, for a source that is known only when the SQL runs. DuckDB would
   silently rename an output column that the input has too. #}
{% macro preconditions(names) -%}
where (
    select case when count(*) = 0 then true else error('sqlnb: The input has a column "' || min(column_name)
        || '", which is also an output. Rename it, or give the model a prefix.') end
    from (describe from __nb_input)
    where list_contains({{ strings(names | map("lower") | list) }}, lower(column_name)) or starts_with(column_name, '__nb_')
)
{%- endmacro %}

{# An expression in which some values have names. A long constant list that is used inside a lambda
   must be named outside it, or it is built again at each use. #}
{% macro let(values, body) -%}
invoke(
            lambda {% for name in values %}{{ word(name) }}{% if not loop.last %}, {% endif %}{% endfor %}:
            {{ body }},
            {{ values.values() | commas(",\n            ") }}
        )
{%- endmacro %}

{# From each root, go to the `next` node after __nb_node until that is minus a leaf's number. #}
{% macro walk(roots, depth, next) -%}
list_transform({{ roots }}, lambda __nb_root: -list_reduce(range({{ depth }}), lambda __nb_node, __nb_depth:
            case when __nb_node < 0 then __nb_node else {{ next }} end, __nb_root))
{%- endmacro %}

{% macro shift_right(x, bits) %}({{ x }} >> ({{ bits }})){% endmacro %}
{% macro items(list, positions) %}list_select({{ list }}, {{ positions }}){% endmacro %}
{% macro list_sum(list) %}list_sum({{ list }}){% endmacro %}
