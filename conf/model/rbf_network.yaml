description: Radial basis function network of 50 k-means centres
estimator:
  _target_: foldwise.models.rbf_network.RbfNetworkClassifier
  n_centers: 50
regressor:
  _target_: foldwise.models.rbf_network.RbfNetworkRegressor
scale: standard
encode: onehot
impute: auto
space:  # what tune: auto searches
  n_centers: {lograndint: [5, 200]}
  alpha: {loguniform: [0.00001, 10]}
