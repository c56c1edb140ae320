{# Mining class association rules, one item at a time (Apriori). An item is a condition.

   rows      each row's class and weight
   holds     the items that each row meets, and the column that each is about
   matches   the frequent sets of items that each row meets #}

{% macro start() -%}
create temp table matches as select row_id, 0::bigint as parent, -1 as last_column from rows
{%- endmacro %}

{# Every set that is one item longer, with its weight in each class where that is enough.
   Items are added in the order of their columns, so that each set is made once. #}
{% macro count_longer(least_weight, least_confidence) -%}
from (
    select parent, item, class, sum(weight) as weight,
           sum(sum(weight)) over same_set as covered,
           (sum(count(*)) over same_set)::bigint as rows
    from matches
    join holds using (row_id)
    join rows using (row_id)
    where holds.column_id > matches.last_column
    group by parent, item, class
    window same_set as (partition by parent, item)
)
where weight >= {{ least_weight | double }} and weight >= {{ least_confidence | double }} * covered
order by parent asc, item asc, class asc
{%- endmacro %}

{% macro keep_frequent() -%}
create or replace temp table matches as
select row_id, frequent.set_id as parent, holds.column_id as last_column
from matches
join holds using (row_id)
join frequent using (parent, item)
{%- endmacro %}
