description: Five nearest neighbours
estimator:
  _target_: sklearn.neighbors.KNeighborsClassifier
  n_neighbors: 5
regressor:
  _target_: sklearn.neighbors.KNeighborsRegressor
scale: standard
encode: onehot
impute: auto
space:  # what tune: auto searches
  n_neighbors: [1, 3, 5, 7, 9, 13, 17, 25, 35, 49]
  weights: [uniform, distance]
