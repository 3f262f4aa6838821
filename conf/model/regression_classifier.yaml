description: One least-squares fit per class; the largest output wins
estimator:
  _target_: foldwise.models.least_squares.RegressionClassifier
scale: standard
encode: k_minus_1
impute: auto
space:  # what tune: auto searches
  alpha: [0.0001, 0.001, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 1000, 10000]
