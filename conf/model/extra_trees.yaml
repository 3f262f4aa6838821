description: 100 extremely randomised trees
estimator:
  _target_: sklearn.ensemble.ExtraTreesClassifier
  n_estimators: 100
regressor:
  _target_: sklearn.ensemble.ExtraTreesRegressor
scale: none
encode: onehot
impute: auto
space:  # what tune: auto searches
  max_features: {uniform: [0.05, 1]}
  min_samples_leaf: {lograndint: [1, 20]}
