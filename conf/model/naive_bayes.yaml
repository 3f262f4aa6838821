description: Gaussian naive Bayes
estimator:
  _target_: sklearn.naive_bayes.GaussianNB
scale: none
encode: onehot
impute: auto
space:  # what tune: auto searches
  var_smoothing: [1.0e-9, 1.0e-7, 1.0e-5, 0.001, 0.01, 0.1, 1]
