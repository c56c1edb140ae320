{# A source with its folds, and the out-of-fold predictions put back beside its rows. #}

{% macro all_rows(rows) %}from {{ rows }}{% endmacro %}

{% macro numbered(rows, row) %}select *, row_number() over () as {{ row | identifier }} from {{ rows }}{% endmacro %}

{% macro keys(chain, last, label, key, weight) -%}
with {{ chain }}
select {{ label }} as label, {{ key }} as key,
       {{ label }} is not null{% if weight %} and coalesce({{ weight }}, 1) <> 0{% endif %} as usable
from {{ last }}
{%- endmacro %}

{% macro with_folds(source, folds, fold, row) -%}
select * from {{ source }}
positional join (select fold as {{ fold | identifier }}, file_row_number + 1 as {{ row | identifier }} from {{ folds }})
{%- endmacro %}

{% macro between(rows, fold, low, high, but) -%}
select * from {{ rows }}
where {{ fold | identifier }} between {{ low | integer }} and {{ high | integer }}
{%- if but is not none %} and {{ fold | identifier }} <> {{ but | integer }}{% endif %}
{%- endmacro %}

{% macro sizes(folds) %}select fold, count(*) as n from {{ folds }} where fold >= 0 group by fold{% endmacro %}

{% macro row_key(values) %}hash({{ values | commas }}){% endmacro %}

{% macro absent(source, name) %}select count(*) from {{ source }} where {{ name | identifier }} is null{% endmacro %}

{% macro predictions(source, scored, row, order) -%}
select * exclude ({{ row | identifier }})
from ({{ numbered(source, row) }})
join ({% for rows in scored %}from {{ rows }}{% if not loop.last %} union all {% endif %}{% endfor %}) using ({{ row | identifier }})
order by {% for name in order %}{{ name | identifier }} asc{% if not loop.last %}, {% endif %}{% endfor %}
{%- endmacro %}
