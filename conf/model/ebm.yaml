description: Explainable boosting machine, an additive model with pairs (needs the package interpret-core)
estimator:
  _target_: interpret.glassbox.ExplainableBoostingClassifier
  n_jobs: 1
  random_state: null  # the seed of the study, in place of its own default
regressor:
  _target_: interpret.glassbox.ExplainableBoostingRegressor
scale: none
encode: none
impute: auto
space:  # what tune: auto searches
  learning_rate: [0.005, 0.015, 0.04]
  max_leaves: [2, 3]
  smoothing_rounds: [0, 100, 500]
