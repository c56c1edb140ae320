-- An even sample: each row is taken with the same chance, whatever the order of the source.
{% if by_rowid %}
select * from {{ source }} where hash(rowid) / 18446744073709551616e0 < {{ share | double }}
{% else %}
select * from {{ source }}
qualify {{ engine.uniform(0) }} < {{ share | double }}
{% endif %}
