-- The model is tables. This is what was counted:
from nb_model.counts where feature = 'island' order by value, class;

-- And this is what each island adds to the score of each species:
pivot (from nb_model.log_probabilities where feature = 'island') on class using round(first(score), 2) group by value order by value;

-- Score one bird, from what is known of it, with no Python:
select unnest(nb_model.score({island: 'Dream', bill_length_mm: 50.1}));

-- Score the year that the model has not seen, explain it, and measure it:
create temp view new_birds as from 'fixtures/penguins.csv' where year = 2009;
select species, prediction, round(probability, 3) as probability from nb_model.predict('new_birds') order by probability limit 3;
from nb_model.explain('new_birds', top := 3) limit 3;
from nb_model.evaluate('new_birds') where metric in ('rows', 'accuracy', 'log_loss');
