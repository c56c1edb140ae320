{# The small steps of an exported training pipeline, between count.sql and predict.sql. #}

{% macro classes(tallies, labels, priors, log_zero) -%}
-- Each class's prior. The scoring step has a column for each of these classes, and no others.
with found as (
    select class, n, weight
    from {{ tallies }}
    where case
        when part = 'unreadable' then error('Column "' || feature || '" holds ' || value || ', which cannot be used.')
        when part <> 'class' or class is null then false
        when list_contains({{ engine.strings(labels) }}, class) then true
        else error('The label "' || class || '" is new. Fit and export the model again to give it a column.')
    end
),
shares as (
    select class, coalesce(n, 0) as n, coalesce(weight, 0) as weight,
           {% if priors %}if(weight > 0, given, 0){% else %}coalesce(weight, 0){% endif %} as share
    from (select unnest({{ engine.strings(labels) }}) as class{% if priors %}, unnest({{ engine.doubles(priors) }}) as given{% endif %})
    left join found using (class)
)
select *, greatest(ln(prior), {{ log_zero | double }}) as log_prior
from (
    select class, n, weight,
           if(sum(share) over () > 0, share / sum(share) over (), error('There are no rows to learn from.')) as prior
    from shares
)
{%- endmacro %}

{# A coded feature has all its values in its vocabulary, whether or not a row had them. #}
{% macro counts(tallies, coded, first_label) -%}
(
        select feature, value, class, sum(weight) as weight
        from (
            select feature, value, class, weight from {{ tallies }} where part = 'count'
{% for feature in coded %}
            union all
            select {{ feature.name | string }}, unnest({{ engine.strings(feature.values) }}), {{ first_label | string }}, 0
{% endfor %}
        )
        group by all
    )
{%- endmacro %}

{% macro moments(tallies) %}(from {{ tallies }} where part = 'moment'){% endmacro %}

{% macro counted_features(names, settings) -%}
(
        select unnest({{ engine.strings(names) }}) as feature, unnest({{ engine.integers(settings.dictionary) }}) as dictionary,
               unnest({{ engine.integers(settings.complement | map("int") | list) }}) = 1 as complement,
               unnest({{ engine.integers(settings.min_count) }}) as min_count
    )
{%- endmacro %}

{% macro numeric_features(features) -%}
(
        select unnest({{ engine.strings(features | map(attribute="name") | list) }}) as feature,
               unnest({{ engine.strings(features | map(attribute="distribution") | list) }}) as distribution
    )
{%- endmacro %}

{# What the scoring step reads from the tables above. #}

{% macro log_prior(classes, label) %}(select log_prior from {{ classes }} where class = {{ label | string }}){% endmacro %}

{% macro parameters(table, feature, label) -%}
select parameters from {{ table }} where feature = {{ feature.name | string }} and class = {{ label | string }}
{%- endmacro %}

{% macro keys(table, feature, label, type) -%}
(select list({% if type == "text" %}value{% elif type == "boolean" %}(value = 'true')::double{% else %}value::double{% endif %} order by value)
     from {{ table }} where feature = {{ feature.name | string }} and class = {{ label | string }} and value is not null)
{%- endmacro %}

{# The last item is for unseen values. #}
{% macro scores(table, feature, label, weight, log_zero) -%}
(select list({{ weight | double }} * least(greatest(log_probability, {{ log_zero | double }}), {{ (-log_zero) | double }}) order by {% if feature.shape == "coded" %}list_position({{ engine.strings(feature.values) }}, value){% else %}value{% endif %} nulls last)
                from {{ table }} where feature = {{ feature.name | string }} and class = {{ label | string }})
{%- endmacro %}

{% macro script(nodes) -%}
-- Trains a Naive Bayes model and scores with it, in DuckDB alone. Run it again to retrain.
begin;
{% for name, query in nodes %}

create or replace table {{ name }} as
{{ query }};
{% endfor %}

commit;
{% endmacro %}
