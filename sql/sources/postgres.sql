{# The statements around a query in PostgreSQL. #}

{# The session #}

{# Outside autocommit, the driver begins a transaction before any statement. #}
{% macro open_transaction() %}select{% endmacro %}

{% macro settings(names) %}select name, current_setting(name) from unnest({{ engine.strings(names) }}) as name{% endmacro %}

{% macro set_locally(values) -%}
select {% for name, value in values.items() %}set_config({{ name | string }}, {{ value | string }}, true){% if not loop.last %}, {% endif %}{% endfor %}
{%- endmacro %}

{# Reading #}

{% macro columns(query) %}select * from {{ query }} as described limit 0{% endmacro %}
{% macro filtered(table, condition) %}(select * from {{ table }} as unfiltered where ({{ condition }}
)){% endmacro %}
{% macro subquery(query) %}({{ query }}
){% endmacro %}
{% macro copy_out(query) %}copy ({{ query }}
) to stdout with (format csv, header, encoding 'UTF8'){% endmacro %}

{# Writing #}

{% macro create(kind, name, query) %}create {{ word(kind) }} {{ name }} as {{ query }}{% endmacro %}
{% macro drop(kind, name) %}drop {{ word(kind) }} {{ name }}{% endmacro %}

{% macro refill(kind, name, query) -%}
{% if kind == "view" %}create or replace view {{ name }} as {{ query }}
{%- else %}truncate {{ name }}; insert into {{ name }} {{ query }}{% endif %}
{%- endmacro %}

{# The catalog. A table that has partitions or is one shares its rows, so it is not plain. #}

{% macro find(name) -%}
select nspname::text, relname::text,
       case when relkind = 'v' then 'view'
            when relkind = 'r' and not exists (select from pg_inherits where pg_class.oid in (inhrelid, inhparent)) then 'table' end,
       relrowsecurity
from pg_class
join pg_namespace on pg_namespace.oid = relnamespace
where pg_class.oid = to_regclass({{ name | string }})
{%- endmacro %}

{% macro compare(view, table) -%}
-- Whether a view reads any of a table's rows, and whether the two have the same columns.
with recursive parts as (
    -- A view is made of all that it names, and a table of its partitions and children.
    select ev_class as whole, refobjid as part
    from pg_rewrite
    join pg_depend on classid = 'pg_rewrite'::regclass and objid = pg_rewrite.oid and refclassid = 'pg_class'::regclass
    union all
    select inhparent, inhrelid from pg_inherits
),
read_by_view(relation) as (
    select {{ view | string }}::regclass::oid
    union
    select part from parts join read_by_view on whole = relation
),
held_by_table(relation) as (
    select {{ table | string }}::regclass::oid
    union
    select inhrelid from pg_inherits join held_by_table on inhparent = relation
)
select exists (select from read_by_view join held_by_table using (relation)),
       {{ shape(view) }}
       = {{ shape(table) }}
{%- endmacro %}

{% macro shape(name) -%}
array(select (attname, atttypid, atttypmod, attcollation)::text from pg_attribute where attrelid = {{ name | string }}::regclass and attnum > 0 and not attisdropped order by attnum)
{%- endmacro %}

{# Each of these yields statements, quoted by the server. #}

{% macro view_options(name) -%}
-- Options such as security_invoker, which even CREATE OR REPLACE forgets.
select format('alter view %s set (%s)', oid::regclass, array_to_string(reloptions, ', '))
from pg_class
where oid = {{ name | string }}::regclass and relkind = 'v' and reloptions is not null
{%- endmacro %}

{% macro grants(name, columns) -%}
-- Who may do what with a table, and with those of its columns that stay.
select format('grant %s %s on %s to %s %s', privilege_type, of_column, {{ name | string }},
              {{ grantee() }}, case when is_grantable then 'with grant option' end)
from (
    select '' as of_column, coalesce(relacl, acldefault('r', relowner)) as privileges
    from pg_class
    where oid = {{ name | string }}::regclass
    union all
    select format('(%I)', attname), attacl
    from pg_attribute
    where attrelid = {{ name | string }}::regclass and attname = any({{ engine.strings(columns) }})
) as granted, aclexplode(privileges)
{%- endmacro %}

{% macro revokes(name) -%}
-- What a new table was granted by default, which the one that it replaces may not have had.
select distinct format('revoke all on %s from %s', oid::regclass, {{ grantee() }})
from pg_class, aclexplode(relacl)
where oid = {{ name | string }}::regclass and grantee <> relowner
{%- endmacro %}

{% macro grantee() %}case grantee when 0 then 'public' else grantee::regrole::text end{% endmacro %}
