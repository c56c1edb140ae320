{# The statements that grow trees one level at a time, in a private database.

   coded    a row's class (from 0), its weight, and the bin of each feature
   placed   the open node that each row is at: in every tree of a forest, if it is in the bag #}

{% macro code_rows(chain, last, class, weight, codes) -%}
with {{ chain }}
select ({{ class }} - 1)::smallint as class, {{ weight or 1 | double }} as weight
{%- for code in codes %}, {{ code }}::smallint as bin_{{ loop.index0 | integer }}{% endfor +%}
from {{ last }}
where {{ class }} is not null{% if weight %} and {{ weight }} > 0{% endif %}
{%- endmacro %}

{% macro memory_limit() %}select current_setting('memory_limit'){% endmacro %}
{% macro hide_progress() %}set enable_progress_bar = false{% endmacro %}

{# One tree's rows carry their bins with them, which saves a join at every level. #}
{% macro place_at_root(rows) -%}
create view placed as select 0 as node, * from {{ rows }}
{%- endmacro %}

{# Rows are numbered by their values, so that a seed gives the same forest in any row order. #}
{% macro number_rows(rows, features) -%}
create table coded as
select row_number() over (order by class, weight, bins) as row_id, *
from (select class, weight, {{ bins(features) }} as bins from {{ rows }})
{%- endmacro %}

{# The bootstrap: each tree draws each row a Poisson(1) number of times. #}
{% macro place_bootstraps(first, trees, seed, poisson) -%}
create or replace table placed as
select node, row_id, times
from (
    select tree::integer as node, row_id,
           hash(hash(row_id * 1024 + tree + {{ first | integer }}) // 2 + {{ seed | integer }}) / 18446744073709551616e0 as chance,
           {% for below in poisson %}(chance > {{ below | double }})::tinyint{% if not loop.last %} + {% endif %}{% endfor %} as times
    from coded, range({{ trees | integer }}) as trees(tree)
)
where times > 0
{%- endmacro %}

{% macro bins(features) -%}
[{% for feature in range(features) %}bin_{{ feature | integer }}{% if not loop.last %}, {% endif %}{% endfor %}]
{%- endmacro %}

{# Rows and weight by (node, feature, bin, class), for every feature. #}
{% macro count_all(features) -%}
{% for group in range(features) | batch(40) %}
select node,
       case{% for feature in group %} when bin_{{ feature | integer }} is not null then {{ feature | integer }}{% endfor %} end as feature,
       coalesce({% for feature in group %}bin_{{ feature | integer }}, {% endfor %}null) as bin,
       class, count(*) as n, sum(weight) as weight
from placed
group by grouping sets ({% for feature in group %}(node, class, bin_{{ feature | integer }}){% if not loop.last %}, {% endif %}{% endfor %})
{% if not loop.last %}
union all
{% endif %}
{% endfor %}
{%- endmacro %}

{# The same, for the features that each node has drawn. #}
{% macro count_drawn() -%}
select node, feature, bins[feature + 1] as bin, class, count(*) as n, sum(weight * times) as weight
from (
    from placed join coded using (row_id)
    offset 0  -- or a row's bins are fetched again for each feature
)
join drawn using (node)
group by all
{%- endmacro %}

{# Move each row to its child, by the bin of its node's feature. A row at a leaf is done. #}
{% macro descend(features, is_bootstrap) -%}
create table descended as
select routes.child as node, asked.* exclude (node, bin)
from (
    select placed.*, {% if is_bootstrap %}bins{% else %}{{ bins(features) }}{% endif %}[questions.feature + 1]::integer as bin
    from placed
    join questions using (node)
{% if is_bootstrap %}
    join coded using (row_id)
{% endif %}
    offset 0  -- or the routes are joined first, by node alone
) as asked
join routes using (node, bin)
{%- endmacro %}

{% macro replace_placed(is_view) -%}
drop {% if is_view %}view{% else %}table{% endif %} placed;
alter table descended rename to placed
{%- endmacro %}
