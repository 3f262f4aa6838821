description: Histogram gradient boosting
estimator:
  _target_: sklearn.ensemble.HistGradientBoostingClassifier
regressor:
  _target_: sklearn.ensemble.HistGradientBoostingRegressor
scale: none
encode: onehot
impute: auto
space:  # what tune: auto searches
  learning_rate: {loguniform: [0.01, 0.3]}
  max_iter: {lograndint: [50, 500]}
  max_leaf_nodes: {lograndint: [4, 128]}
  min_samples_leaf: {lograndint: [2, 50]}
  max_features: {uniform: [0.3, 1]}
  l2_regularization: {loguniform: [0.001, 100]}
