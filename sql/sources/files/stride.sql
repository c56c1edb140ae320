-- Reads every row of some files. Yields one row in each `stride`, the same ones every time.
{% from "sources/files/parts.sql" import one_in %}
{% set number %}(row_number() over () - 1){% endset %}
select * from ({{ rows }})
qualify {{ one_in(stride, number) }}
