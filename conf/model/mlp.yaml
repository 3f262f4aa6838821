description: Neural network with one hidden layer of 100 units
estimator:
  _target_: sklearn.neural_network.MLPClassifier
  max_iter: 500
regressor:
  _target_: sklearn.neural_network.MLPRegressor
scale: standard
encode: onehot
impute: auto
space:  # what tune: auto searches
  hidden_layer_sizes: [[10], [30], [100], [100, 100]]
  alpha: {loguniform: [0.00001, 10]}
  learning_rate_init: {loguniform: [0.0003, 0.03]}
