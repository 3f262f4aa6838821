description: Penalised discriminant analysis, with a ridge penalty
estimator:
  _target_: sklearn.discriminant_analysis.LinearDiscriminantAnalysis
  solver: lsqr
  shrinkage: 0.1
scale: standard
encode: onehot
impute: auto
space:  # what tune: auto searches
  shrinkage: [0.001, 0.01, 0.03, 0.1, 0.2, 0.4, 0.6, 0.8, 1.0]
