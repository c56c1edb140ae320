{% import "features/features.sql" as features %}
-- The tokens of each text in a sample.
select place, list(value) as tokens
from ({{ features.token_rows(word("texts"), engine.text(word("text")), feature, words("place")) }})
group by place
