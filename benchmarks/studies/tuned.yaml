datasets: [wdbc]
models:
  svm_rbf: {tune: {C: [0.1, 1, 10, 100, 1000], gamma: [0.0001, 0.001, 0.003, 0.01, 0.03]}}
  forest: {tune: {max_features: [2, 5], min_samples_leaf: [1, 3, 9]}}
resampling: {name: kfold, folds: 5}
