-- Reads JSON records, which proves that the reader accepts them. Yields their number, and for
-- each column of doubles, whether it holds a number too long for a double to keep every digit.
select count(*),
       [{% for name in columns %}max(abs({{ name | identifier }})) filter (isfinite({{ name | identifier }})) >= 1e15, {% endfor %}],
       count(columns(*))  -- so that every key is read
from ({{ rows }})
