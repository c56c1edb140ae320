{# The tokens of a bag. `x` is its column's reading, and `feature.tokens` says what they are:

   words          runs of letters and digits, and emoji
   characters     the same, but a run in a script without spaces stands for each of its
                  characters, and each two in a row
   pairs          two runs in a row, with ^ and $ for the ends of the text, and # for each digit
   pieces         three or four characters in a row, from each run between < and >
   alphanumeric   runs of what the engine takes for letters, marks and digits: format 1

   Lists of tokens may hold empty ones, which never become rows. #}

{% set WORDS, WORD = word("__nb_words"), word("__nb_word") %}

{# Rows #}

{# One row for each token of `x` in `rows`, as `value`, beside the columns in `keep`. #}
{% macro token_rows(rows, x, feature, keep) -%}
{% if feature.has_pieces %}{{ piece_rows(word_rows(rows, x, feature, keep), keep) }}
{%- else %}{{ as_rows(rows, token_list(x, feature), keep) }}{% endif %}
{%- endmacro %}

{# Pieces come in two steps, so that a query can cut up each word once, however often it occurs. #}
{% macro word_rows(rows, x, feature, keep) %}{{ as_rows(rows, once_each(runs(x, feature), feature), keep) }}{% endmacro %}
{% macro piece_rows(words, keep) %}{{ as_rows(renamed(words, keep), pieces_of(WORD), keep) }}{% endmacro %}

{# So may words that all count: first what stands between spaces, and then the words in that. #}
{% macro stretch_rows(rows, x, keep) %}{{ as_rows(rows, engine.split(x), keep) }}{% endmacro %}
{% macro words_in(feature, stretches, keep) %}{{ as_rows(renamed(stretches, keep), token_list(WORD, feature), keep) }}{% endmacro %}

{% macro renamed(rows, keep) -%}
(select {% for name in keep %}{{ name }}, {% endfor %}value as {{ WORD }} from ({{ rows }}) as word_rows) as words
{%- endmacro %}

{# The rows of `token_rows`, each with the whole `word` that its token is from. DuckDB only. #}
{% macro attributed_rows(rows, x, feature, keep) -%}
{% if feature.has_pieces %}{{ cut_up_rows(word_rows(rows, x, feature, keep), pieces_of(WORD), keep) }}
{%- elif feature.kind == "text" and feature.tokens == "characters" %}
{% set words = engine.let({"__nb_words": engine.without_blanks(runs(x, feature))}, followed_by_ngrams(WORDS, feature)) %}
{% set tokens %}if(contains({{ WORD }}, ' '), [{{ WORD }}], {{ words_of(WORD) }}){% endset %}
{% set found = cut_up_rows(as_rows(rows, words, keep), tokens, keep) %}
{% if feature.distinct %}select {{ keep | commas }}, min(word) as word, value from ({{ found }}) group by all
{%- else %}{{ found }}{% endif %}
{%- else %}select *, value as word from ({{ token_rows(rows, x, feature, keep) }}){% endif %}
{%- endmacro %}

{% macro cut_up_rows(words, tokens, keep) -%}
select {{ keep | commas }}, {{ WORD }} as word, {{ engine.bytewise(word("token")) }} as value
    from (select *, unnest({{ tokens }}) as token from (select * rename (value as {{ WORD }}) from ({{ words }})))
{%- endmacro %}

{% macro as_rows(rows, tokens, keep) -%}
select {% for name in keep %}{{ name }}, {% endfor %}{{ engine.bytewise(word("value")) }} as value from (
        select {% for name in keep %}{{ name }}, {% endfor %}{{ engine.unzip([word("value")], [tokens]) }}
        from {{ rows }}
    ) as tokens
    where {{ engine.bytewise(word("value")) }} <> ''
{%- endmacro %}

{# The rows whose token is in a vocabulary, if there is one. #}
{% macro among(tokens, vocabulary) -%}
{% if vocabulary is none %}{{ tokens }}{% else %}
select * from ({{ tokens }}) as any_tokens
    where value in (select {{ engine.bytewise(word("known")) }} from (select {{ engine.unzip([word("known")], [engine.strings(vocabulary)]) }}) as vocabulary)
{%- endif %}
{%- endmacro %}

{# Lists #}

{% macro token_list(x, feature) -%}
{% if feature.kind != "text" %}{{ x }}
{%- elif feature.has_pieces %}{{ flattened(once_each(runs(x, feature), feature), pieces_of(WORD)) }}
{%- elif feature.tokens == "pairs" %}{{ once_each(pairs(engine.split(engine.replace_all(spaced(x, cut_up=false), "[0-9]", "#"))), feature) }}
{%- elif feature.ngrams == 1 %}{{ once_each(single_words(x, feature), feature) }}
{%- else %}{{ once_each(engine.let({"__nb_words": engine.without_blanks(runs(x, feature))}, with_ngrams(x, feature)), feature) }}
{%- endif %}
{%- endmacro %}

{% macro once_each(tokens, feature) %}{{ engine.distinct_texts(tokens) if feature.distinct else tokens }}{% endmacro %}

{% macro runs(x, feature) -%}
{{ engine.alphanumeric_runs(x) if feature.tokens == "alphanumeric" else engine.split(spaced(x, cut_up=false)) }}
{%- endmacro %}

{% macro single_words(x, feature) -%}
{{ engine.split(spaced(x, cut_up=true)) if feature.tokens == "characters" else runs(x, feature) }}
{%- endmacro %}

{# The runs with spaces between them. Most text is simple, and blanking its separators takes a
   fraction of the time. #}
{% macro spaced(x, cut_up) -%}
{% set narrow = engine.translate(engine.fold_case(engine.compose(engine.without_nul(x))), characters.WIDE, characters.NARROW) %}
{% set found = engine.matches_of(narrow, characters.RUN) %}
case
            when {{ is_simple(x) }} then {{ engine.replace_all(engine.fold_case(x), characters.BETWEEN_RUNS, " ") }}
            else {{ engine.joined(engine.each(found, WORD, engine.joined(words_of(WORD))) if cut_up else found) }}
        end
{%- endmacro %}

{% macro is_simple(x) %}({{ engine.is_ascii(x) }} or not {{ engine.has_match(x, characters.NOT_SIMPLE) }}){% endmacro %}

{% macro with_ngrams(x, feature) -%}
{% set cut_up %}case when {{ is_simple(x) }} then {{ WORDS }} else {{ flattened(WORDS, words_of(WORD)) }} end{% endset %}
{{ followed_by_ngrams(cut_up if feature.tokens == "characters" else WORDS, feature) }}
{%- endmacro %}

{% macro followed_by_ngrams(tokens, feature) -%}
{{ tokens }}{% for length in range(2, feature.ngrams + 1) %} || {{ engine.runs(WORDS, length) }}{% endfor %}
{%- endmacro %}

{% macro pairs(words) -%}
{% set marked %}{{ engine.list([("^" | string)]) }} || {{ engine.without_blanks(words) }} || {{ engine.list([("$" | string)]) }}{% endset %}
{% set unless_empty %}case when {{ engine.item(WORDS, 2 | integer) }} <> '$' then {{ engine.runs(WORDS, 2) }} end{% endset %}
{{ engine.let({"__nb_words": marked}, unless_empty) }}
{%- endmacro %}

{# What one run stands for #}

{% macro words_of(run) -%}
{% set start %}left({{ run }}, {{ characters.LONGEST_RUN | integer }}){% endset %}
case when {{ engine.has_match(run, characters.STARTS_UNSPACED) }} then {{ engine.substrings(start, 1) }} || {{ engine.substrings(start, 2) }} else {{ engine.list([run]) }} end
{%- endmacro %}

{% macro pieces_of(run) -%}
{% set marked %}concat('<', left({{ run }}, {{ characters.LONGEST_RUN | integer }}), '>'){% endset %}
{{ engine.let({"__nb_marked": marked}, both_lengths(word("__nb_marked"))) }}
{%- endmacro %}
{% macro both_lengths(text) %}{{ engine.substrings(text, 3) }} || {{ engine.substrings(text, 4) }}{% endmacro %}

{# PostgreSQL has no lists of lists, and no token here holds a space. #}
{% macro flattened(runs, tokens_of_one) %}{{ engine.split(engine.joined(engine.each(runs, WORD, engine.joined(tokens_of_one)))) }}{% endmacro %}
