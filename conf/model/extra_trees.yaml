description: 100 extremely randomised trees
estimator:
  _target_: sklearn.ensemble.ExtraTreesClassifier
  n_estimators: 100
regressor:
  _target_: sklearn.ensemble.ExtraTreesRegressor
scale: none
encode: onehot
impute: auto
