# The models of the sqlnb model {{ stem }}. Exporting it again rewrites this file.
version: 2

models:
  - name: {{ stem }}_tallies
    description: All that is learned from the training rows, as counts and moments that add.
    columns:
      - name: part
        description: Whether the row totals a class, counts a value, or holds a number's moments.
        data_tests: [not_null]
      - name: "n"
        description: The rows, or tokens, that were counted.
        data_tests: [not_null]

  - name: {{ stem }}_classes
    description: Each class, with its prior.
    columns:
      - name: position
        description: The class's place in sorted order, which breaks ties.
        data_tests: [unique, not_null]
      - name: class
        description: The label.
        data_tests: [not_null]
      - name: intercept
        description: Where the class's score starts.
{% if "log_probabilities" in nodes %}

  - name: {{ stem }}_log_probabilities
    description: What each value of each counted feature adds to each class's score.
    columns:
      - name: feature
        data_tests: [not_null]
      - name: value
        description: A category, a range or a token. NULL stands for any value that was not seen.
      - name: score
        description: The weighted evidence of the value for the class.
        data_tests: [not_null]
{% endif %}
{% if "parameters" in nodes %}

  - name: {{ stem }}_parameters
    description: The distribution of each number in each class.
    columns:
      - name: mean
        data_tests: [not_null]
      - name: variance
        description: The variance, raised to its floor.
        data_tests: [not_null]
{% endif %}
{% if "cells" in nodes %}

  - name: {{ stem }}_cells
    description: The ranges and groups that were chosen when the model was fitted.
    columns:
      - name: category
        description: The name of what a value that meets the row's condition falls in.
        data_tests: [not_null]
{% endif %}

  - name: {{ stem }}_predictions
    description: Each scored row, with its predicted class and the probability of every class.
{% if prefix is not none %}
    columns:
      - name: {{ prefix }}prediction
        description: The predicted class.
        data_tests: [not_null]
      - name: {{ prefix }}probability
        description: The probability of the predicted class. It is missing if no row was learned.
        data_tests: [not_null]
{% endif %}
