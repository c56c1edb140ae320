{# Mining class association rules, one condition at a time (Apriori).

   rows      each distinct row's class and weight
   holds     the conditions that each row meets, and the column that each is about
   matches   the frequent sets of conditions that each row meets #}

{% macro start() -%}
create temp table matches as select row_id, 0::bigint as parent, -1 as last_column from rows
{%- endmacro %}

{# Every set that is one condition longer, with its weight in each class where that is enough.
   Conditions are added in the order of their columns, so that each set is made once. #}
{% macro count_longer(least_weight) -%}
from (
    select parent, condition, class, sum(weight) as weight,
           sum(sum(weight)) over (partition by parent, condition) as covered
    from matches
    join holds using (row_id)
    join rows using (row_id)
    where holds.column_id > matches.last_column
    group by parent, condition, class
)
where weight >= {{ least_weight | double }}
order by parent asc, condition asc, class asc
{%- endmacro %}

{% macro keep_frequent() -%}
create or replace temp table matches as
select row_id, frequent.set_id as parent, holds.column_id as last_column
from matches
join holds using (row_id)
join frequent using (parent, condition)
{%- endmacro %}

{# How many pairs the next count would go through. #}
{% macro work(columns) %}select coalesce(sum({{ columns | integer }} - 1 - last_column), 0) from matches{% endmacro %}
