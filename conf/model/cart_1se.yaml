description: CART, pruned to within one standard error of the least (the 1-SE rule)
estimator:
  _target_: foldwise.models.cart.CartClassifier
  se_rule: 1.0
  folds: 10
regressor:
  _target_: foldwise.models.cart.CartRegressor
scale: none
encode: onehot
impute: auto
space:  # what tune: auto searches
  min_samples_leaf: [1, 2, 4, 8, 16, 32, 64]
