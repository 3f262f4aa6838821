description: CART, pruned to the least cross-validated error (the 0-SE rule)
estimator:
  _target_: foldwise.models.cart.CartClassifier
  se_rule: 0.0
  folds: 10
regressor:
  _target_: foldwise.models.cart.CartRegressor
scale: none
encode: onehot
impute: auto
space:  # what tune: auto searches
  min_samples_leaf: [1, 2, 4, 8, 16, 32, 64]
