-- Reads the first rows of delimited text, which proves that the reader accepts them. Yields their
-- number, and whether any cell has a `hint` of a number in a local format.
select count(*), bool_or(regexp_matches(concat_ws('|', *columns(*)), {{ hint | string }}))
from ({{ rows }} limit {{ limit | integer }})
