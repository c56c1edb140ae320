{# The leaves that a row reaches. #}

{# A set of categories has a bit for each place among the values that the splits list, and bit 0 for
   any other value. With `x`, the place of a missing value is NULL. #}
{% macro place(found, x) -%}
coalesce({{ found }}, {% if x %}case when {{ x }} is not null then 0 end{% else %}0{% endif %})
{%- endmacro %}
{% macro has_bit(bits, place) %}({{ engine.shift_right(bits, place) }} & 1) = 1{% endmacro %}
{% macro bigint(number) %}cast({{ number | integer }} as bigint){% endmacro %}

{# A small tree is written out. A NULL test takes the ELSE branch, so missing values go there. #}
{% macro split(test, yes, no, missing_passes) -%}
{% if missing_passes %}case when not {{ test }} then {{ no }} else {{ yes }} end
{%- else %}case when {{ test }} then {{ yes }} else {{ no }} end{% endif %}
{%- endmacro %}

{% macro numbered_through(trees) -%}
[{% for code, before in trees %}{{ before | integer }} + {{ code }}{% if not loop.last %}, {% endif %}{% endfor %}]
{%- endmacro %}

{# Larger trees are data: lists with an item for each split, which the engine plans at once.

   inputs           the row: its numbers, and then each category's place among the known values
   input_of         which of those a split asks about
   cuts             the number to be below, or else the bit at which the split's set begins
   words            the sets of categories, 32 bits an item
   missing_passes   1 if a missing value gets the answer yes
   yes, no          the next split, or minus the number of a leaf #}
{% macro walk(inputs, numbers, roots, depth, lists) -%}
{{ engine.let(dict(__nb_inputs=inputs, **lists), engine.walk(roots, depth | integer, next_node(numbers))) }}
{%- endmacro %}

{% macro next_node(numbers) -%}
{% set x = engine.item(word("__nb_inputs"), of_split("__nb_input_of")) %}
{% set bit %}cast({{ of_split("__nb_cuts") }} + {{ x }} as integer){% endset %}
{% set its_word %}{{ engine.shift_right(bit, 5 | integer) }} + 1{% endset %}
{% set within %}{{ bit }} & 31{% endset %}
case when coalesce(
                case when {{ of_split("__nb_input_of") }} <= {{ numbers | integer }} then {{ x }} < {{ of_split("__nb_cuts") }}
                else {{ has_bit(engine.item(word("__nb_words"), its_word), within) }} end,
                {{ of_split("__nb_missing_passes") }} = 1
            ) then {{ of_split("__nb_yes") }} else {{ of_split("__nb_no") }} end
{%- endmacro %}

{% macro of_split(list) %}{{ engine.item(word(list), word("__nb_node")) }}{% endmacro %}

{% macro code(leaves, tree, before) %}{{ engine.item(leaves, tree | integer) }} - {{ before | integer }}{% endmacro %}
