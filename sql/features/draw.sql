(
-- Rows drawn at random, at each class's own rate.
with {{ chain }}
select {{ engine.input_columns(steps.helpers) }} from {{ steps.last }} where {{ chance }} < {{ rate }}
)
