-- Labels, which sqlnb keeps as text, in their own type.
select {{ engine.as_label(word("label"), sql_type) }}
from (select unnest({{ engine.strings(labels) }}) as label)
