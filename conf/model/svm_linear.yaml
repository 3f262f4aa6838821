description: Support vector machine with a linear kernel
estimator:
  _target_: sklearn.svm.SVC
  kernel: linear
  C: 1.0
regressor:
  _target_: sklearn.svm.SVR
scale: standard
encode: onehot
impute: auto
space:  # what tune: auto searches
  C: [0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30]
  regressor.epsilon: [0.01, 0.1, 1]
