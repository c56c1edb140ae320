-- Reads the lines of a text file at a URL. Yields its first and last ones, and how many it has.
with lines as (
    select row_number() over () as number, coalesce(line, '') as line
    from read_csv(
        {{ path | string }}, columns = {line: 'varchar'}, delim = '', quote = '', escape = '',
        auto_detect = false, header = false, strict_mode = false, hive_partitioning = false
    )
)
select list_concat(
           coalesce(min_by(line, number, {{ first | integer }}), []),
           list_reverse(max_by(line, number, {{ last | integer }}) filter (number > {{ first | integer }}))
       ),
       count(*)
from lines
