{# What counts.sql and moments.sql need around them, to run without Python. #}

{% macro counted_features(features, settings) -%}
(
        select unnest({{ engine.strings(features | map(attribute="name") | list) }}) as feature,
               unnest({{ engine.integers(settings.dictionary) }}) as dictionary,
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

{% macro weighted(query, weights) -%}
from (
{{ query }}
)
join (select unnest({{ engine.strings(weights | list) }}) as feature, unnest({{ engine.doubles(weights.values() | list) }}) as weight) using (feature)
where weight > 0
{%- endmacro %}

{% macro scores(log_probabilities, weights, smooths_unseen) -%}
select feature, value, class, log_probability, weight * log_probability as score
{{ weighted(log_probabilities, weights) }}{% if not smooths_unseen %} and value is not null{% endif %}
{%- endmacro %}

{% macro parameters(densities, weights) -%}
select feature, class, distribution, mean, variance, weight
{{ weighted(densities, weights) }}
{%- endmacro %}
