{# Each token of the table `texts`, in order, with the places of the texts that have it. #}
{% import "features/tokens.sql" as bag %}
{% set TEXT, PLACE = engine.text(word("text")), words("place") %}

{% macro tokens(feature, least) %}{{ gathered(bag.token_rows(word("texts"), TEXT, feature, PLACE), least) }}{% endmacro %}
{% macro whole_words(feature) %}{{ gathered(bag.word_rows(word("texts"), TEXT, feature, PLACE)) }}{% endmacro %}
{% macro pieces() %}{{ gathered(bag.as_rows(word("texts"), bag.pieces_of(TEXT), PLACE)) }}{% endmacro %}

{% macro tags() %}{{ gathered(bag.as_rows(word("texts"), split_tags(), PLACE)) }}{% endmacro %}
{% macro split_tags() %}string_split({{ TEXT }}, chr(31)){% endmacro %}

{% macro gathered(rows, least=1) -%}
select value, count(*) as occurrences, list(place) as places
from ({{ rows }})
group by value
having occurrences >= {{ least | integer }}
order by value asc
{%- endmacro %}
