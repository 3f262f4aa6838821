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
