description: LightGBM gradient boosting (needs the package lightgbm)
estimator:
  _target_: lightgbm.LGBMClassifier
  n_jobs: 1
  verbose: -1
regressor:
  _target_: lightgbm.LGBMRegressor
  verbose: -1
scale: none
encode: onehot
impute: auto
space:  # what tune: auto searches
  learning_rate: {loguniform: [0.01, 0.3]}
  n_estimators: {lograndint: [50, 500]}
  num_leaves: {lograndint: [4, 128]}
  min_child_samples: {lograndint: [2, 50]}
  colsample_bytree: {uniform: [0.3, 1]}
  reg_lambda: {loguniform: [0.001, 100]}
