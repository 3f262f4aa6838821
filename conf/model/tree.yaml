description: Decision tree, grown in full
estimator:
  _target_: sklearn.tree.DecisionTreeClassifier
regressor:
  _target_: sklearn.tree.DecisionTreeRegressor
scale: none
encode: onehot
impute: auto
space:  # what tune: auto searches
  max_depth: {lograndint: [2, 30]}
  min_samples_leaf: {lograndint: [1, 64]}
  min_samples_split: {lograndint: [2, 128]}
