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
