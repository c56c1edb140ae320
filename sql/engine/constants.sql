{# A model's long lists, as one row. sqlnb/engine/constants.py says why. #}

{% macro row(tables, vocabularies, sizes) -%}
select
{% for columns in tables %}
        {{ numbers(columns) }} as {{ list_name(columns | length) }},
{% endfor %}
{% for type, listed in vocabularies.items() %}
        {{ hash_table(listed, sizes[type], type) }} as {{ table_name(type) }},
{% endfor %}
        nothing as __nb_nothing
    from (values (null::varchar)) as blank(nothing)
{%- endmacro %}

{# DuckDB gathers the side of a cross join that it expects to take less room, in any order. Of a
   source that it cannot size, such as an Arrow dataset, it expects one row. It takes each level
   of a list for some 30 bytes, even if that is NULL, provided that something reads it. #}
{% macro ballast(levels) %}null::bigint{% for _ in range(levels) %}[]{% endfor %}{% endmacro %}
{% macro reading_ballast(expression) -%}
case when len(__nb_ballast) is not distinct from strlen(__nb_nothing) then {{ expression }} end
{%- endmacro %}

{# Adding `nothing` to the text leaves it to be read when the query runs. #}
{% macro parsed(items, type) %}from_json(concat({{ items | json | string }}, nothing), '["{{ word(type) }}"]'){% endmacro %}

{# Scores repeat as counts do, and a long list writes each one only once. #}
{% macro column(numbers) -%}
{% set repeats = numbers | repeats %}
{% if repeats %}list_select({{ parsed(repeats[0], "double") }}, {{ parsed(repeats[1], "integer") }})
{%- else %}{{ parsed(numbers, "double") }}{% endif %}
{%- endmacro %}

{% macro numbers(columns) -%}
{% if columns | length == 1 %}{{ column(columns[0]) }}
{%- else %}list_zip({% for numbers in columns %}{{ column(numbers) }}{% if not loop.last %}, {% endif %}{% endfor %}){% endif %}
{%- endmacro %}

{% macro list_name(width) %}__nb_numbers_{{ width | integer }}{% endmacro %}
{% macro item(width, start, place) %}{{ list_name(width) }}[{% if start %}{{ start | integer }} + {% endif %}{{ place }}]{% endmacro %}

{# Each vocabulary has a run of buckets, whose length is among the `sizes`. The table is filled when
   the query runs, since `hash` may change from one DuckDB to the next. It also follows a collation. #}
{% macro hash_table(vocabularies, sizes, type) -%}
{% set key = engine.bytewise(word("value")) if type == "varchar" else word("value") %}
(
            select {'known': list_select(list(known), list_grade_up(list(bucket), 'asc')), 'places': list_select(list(places), list_grade_up(list(bucket), 'asc'))}
            from (
                select bucket, list(value) as known, list(place) as places
                from (
                    select unnest(listed) as value, generate_subscripts(listed, 1) as place, {{ bucket(key, word("start"), word("mask")) }} as bucket
                    from (select *, size - 1 as mask, 1 + sum(size) over (rows unbounded preceding) - size as start
                          from (select unnest(from_json(json, '[["{{ word(type) }}"]]')) as listed, unnest({{ engine.integers(sizes) }}) as size
                                from (values ({{ vocabularies | json | string }})) as written(json)))
                )
                group by bucket
            ) right join generate_series(1, {{ sizes | sum | integer }}) as buckets(bucket) using (bucket)
        )
{%- endmacro %}

{% macro table_name(type) %}__nb_hashed_{{ word(type) }}{% endmacro %}
{% macro bucket(x, start, mask) %}(hash({{ x }}) & {{ mask }}::ubigint)::bigint + {{ start }}::bigint{% endmacro %}

{% macro position(x, type, start, size) -%}
{% set found %}{{ table_name(type) }}.places[__nb_bucket][list_position({{ table_name(type) }}.known[__nb_bucket], {{ x }})]{% endset %}
invoke(lambda __nb_bucket: {{ found }}, {{ bucket(x, (start + 1) | integer, (size - 1) | integer) }})
{%- endmacro %}
