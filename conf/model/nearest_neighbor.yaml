description: One nearest neighbour
estimator:
  _target_: sklearn.neighbors.KNeighborsClassifier
  n_neighbors: 1
regressor:
  _target_: sklearn.neighbors.KNeighborsRegressor
scale: standard
encode: onehot
impute: auto
space:  # what tune: auto searches
  p: [2, 1]
