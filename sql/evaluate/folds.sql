-- Each row's fold, in the order of the source. Folds count from 1; fold 0 is only ever trained
-- on, and -1 marks rows without a label. They depend on values and the seed, never on row order.
with keyed as (
    select file_row_number as __nb_row, usable,
           {{ engine.bytewise(word("label")) if label_is_text else word("label") }} as label,
           {{ engine.bytewise(word("key")) if key_is_text else word("key") }} as key
    from {{ keys }}
),
placed as (
{% if scheme == "rows" %}
    -- Dealt out in turn, class by class, so that each fold has its share of each.
    -- The class and the hash share one integer, which sorts twice as fast as two columns.
    select __nb_row, usable, row_number() over (
        order by if(usable, least(class, 4094), 4095)::ubigint * {{ (2 ** 52) | integer }}::ubigint + (hash(key // 2 + {{ seed | integer }}) >> 12) asc
    ) as place
    from keyed
    left join (select label, rank() over (order by label asc nulls last) as class from keyed group by label) using (label)
{% elif scheme == "groups" %}
    -- Whole groups are dealt out, in order of the class that each begins with.
    select __nb_row, usable, place
    from keyed
    left join (
        select key, row_number() over (order by min(label) asc, hash(hash(key) // 2 + {{ seed | integer }}) asc, key asc) as place
        from keyed
        where usable
        group by key
    ) as groups on groups.key is not distinct from keyed.key
{% elif scheme == "time" %}
    -- Rows of one moment stay together.
    select __nb_row, usable, rank() over (order by usable desc, key asc) as place,
           (place - 1)::double / (select count(*) from keyed where usable) as share_before
    from keyed
{% else %}
    select __nb_row, usable, dense_rank() over (order by usable desc, key asc) as place from keyed
{% endif %}
)
select
    case when not usable then -1 else
{% if scheme == "time" and test_size %}
        (share_before >= {{ (1 - test_size) | double }})::integer
{% elif scheme == "time" %}
        floor(share_before * {{ (folds + 1) | integer }} + 1e-9)
{% elif test_size %}
        floor(place * {{ test_size | double }} + 0.5) - floor((place - 1) * {{ test_size | double }} + 0.5)
{% elif folds %}
        (place - 1) % {{ folds | integer }} + 1
{% else %}
        place
{% endif %}
    end::integer as fold
from placed
order by __nb_row asc
