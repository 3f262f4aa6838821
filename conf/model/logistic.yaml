description: Logistic regression with an L2 penalty
estimator:
  _target_: sklearn.linear_model.LogisticRegression
  max_iter: 1000
scale: standard
encode: onehot
impute: auto
space:  # what tune: auto searches
  C: [0.0001, 0.001, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 1000, 10000]
