explain (format json) select * from {{ source }}
