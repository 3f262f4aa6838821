description: Logistic regression on additive linear splines
estimator:
  _target_: foldwise.models.splines.SplineLogistic
  n_knots: 5
  C: 1.0
scale: none
encode: onehot
impute: auto
space:  # what tune: auto searches
  n_knots: [3, 5, 8]
  C: [0.01, 0.1, 1, 10, 100]
