description: Support vector machine with an RBF kernel
estimator:
  _target_: sklearn.svm.SVC
  kernel: rbf
  C: 1.0
  gamma: scale
regressor:
  _target_: sklearn.svm.SVR
scale: standard
encode: onehot
impute: auto
space:  # what tune: auto searches
  C: {loguniform: [0.1, 1000]}
  gamma: {loguniform: [0.0001, 1]}
  regressor.epsilon: {loguniform: [0.01, 1]}
