description: CatBoost gradient boosting (needs the package catboost)
estimator:
  _target_: catboost.CatBoostClassifier
  thread_count: 1
  verbose: false
  allow_writing_files: false
regressor:
  _target_: catboost.CatBoostRegressor
  verbose: false
  allow_writing_files: false
scale: none
encode: onehot
impute: auto
space:  # what tune: auto searches
  learning_rate: {loguniform: [0.01, 0.3]}
  iterations: {lograndint: [100, 1000]}
  depth: {randint: [3, 8]}
  l2_leaf_reg: {loguniform: [1, 10]}
