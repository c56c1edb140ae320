-- A model's tables. Those that sum up the whole model are made anew at each change.
{% set label = label_type | type_name %}
create schema if not exists {{ schema }};

create or replace table {{ schema }}.info (
    made_by varchar, format_version integer, revision varchar,
    method varchar, target varchar, label_type varchar, rows bigint,
    settings varchar, structure varchar  -- JSON
);
create or replace table {{ schema }}.features (
    position integer, feature varchar, kind varchar, reason varchar, weight double,
    specification varchar  -- JSON
);
create or replace table {{ schema }}.classes (
    position integer, class {{ label }}, n bigint, weight double, prior double,
    output_column varchar, label_text varchar
);
create or replace table {{ schema }}.counts (
    feature varchar, value varchar, class {{ label }}, n bigint, weight double
);
create or replace table {{ schema }}.log_probabilities (
    feature varchar, value varchar, class {{ label }},
    log_probability double,  -- ln P(value | class)
    score double  -- what the value adds to the class's score
);
create or replace table {{ schema }}.rules (
    feature varchar, rule varchar, class {{ label }}, weight double, support double, confidence double
);
{% if fresh %}

-- The ledger: what each batch added, so that it can be taken away again.
create or replace table {{ schema }}.batches (
    batch varchar, rows bigint, unlabelled bigint, learned_at timestamp,
    pooled_into varchar, fully_fingerprinted boolean
);
create or replace table {{ schema }}.moments (
    batch varchar, feature varchar, class {{ label }}, n bigint, weight double, mean double, m2 double
);
create or replace table {{ schema }}.batch_counts (
    batch varchar, feature varchar, value varchar, class varchar, n bigint, weight double
);
create or replace table {{ schema }}.fingerprints (batch varchar, class varchar, fingerprint bigint);
{% endif %}
