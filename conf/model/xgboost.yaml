description: XGBoost gradient boosting (needs the package xgboost)
estimator:
  _target_: xgboost.XGBClassifier
  n_jobs: 1
  verbosity: 0
regressor:
  _target_: xgboost.XGBRegressor
scale: none
encode: onehot
impute: auto
space:  # what tune: auto searches
  learning_rate: {loguniform: [0.01, 0.3]}
  n_estimators: {lograndint: [50, 500]}
  max_depth: {randint: [1, 10]}
  subsample: {uniform: [0.5, 1]}
  colsample_bytree: {uniform: [0.3, 1]}
  reg_lambda: {loguniform: [0.001, 100]}
