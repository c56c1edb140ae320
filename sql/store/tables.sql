-- A model's tables. Those that sum up the whole model are made anew at each change.
{# A session's default collation, such as NOCASE, must not join one value to another's scores. #}
{% set name %}varchar collate "binary"{% endset %}
{% set label = name if label_type == "VARCHAR" else label_type | type_name %}
create schema if not exists {{ schema }};

create or replace table {{ schema }}.info (
    made_by varchar, format_version integer, revision varchar,
    method varchar, target varchar, label_type varchar, rows bigint,
    settings varchar, structure varchar,  -- JSON
    link varchar,  -- how summed scores become probabilities
    positive varchar, threshold double, costs varchar  -- the decision; costs are JSON
);
create or replace table {{ schema }}.features (
    position integer, feature varchar, kind varchar, reason varchar, weight double,
    specification varchar  -- JSON
);
create or replace table {{ schema }}.classes (
    position integer, class {{ label }}, n bigint, weight double, prior double,
    output_column varchar, label_text varchar,
    intercept double,  -- where the class's score starts
    adjustment double  -- the part of that which is not owed to the prior
);
create or replace table {{ schema }}.counts (
    feature varchar, value varchar, class {{ label }}, n bigint, weight double
);
create or replace table {{ schema }}.log_probabilities (
    feature {{ name }}, value {{ name }}, class {{ label }},
    log_probability double,  -- ln P(value | class)
    score double  -- what the value adds to the class's score
);
create or replace table {{ schema }}.cells (
    feature {{ name }}, value {{ name }}, part integer, column_name {{ name }}, category {{ name }},
    equals {{ name }}, lower double, upper double, is_missing boolean
);
create or replace table {{ schema }}.parameters (
    feature {{ name }}, class {{ label }}, distribution varchar, mean double, variance double,
    weight double  -- what the log density is multiplied by
);
create or replace table {{ schema }}.nodes (
    feature {{ name }}, node integer,  -- each tree's root is 1
    column_name {{ name }}, below double, among varchar[],  -- a split's question
    missing_passes boolean,  -- the answer for a missing value
    saw_missing boolean,  -- whether training had any here; if not, they follow the larger side
    yes integer, no integer,  -- the next node
    value {{ name }}  -- a leaf's name in log_probabilities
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
