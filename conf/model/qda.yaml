description: Quadratic discriminant analysis, regularised by shrinkage
estimator:
  _target_: sklearn.discriminant_analysis.QuadraticDiscriminantAnalysis
  # The default solver refuses a class with fewer rows than inputs. This one ignores reg_param.
  solver: eigen
  shrinkage: 0.01
  tol: 1.0e-12
scale: standard
encode: onehot
impute: auto
space:  # what tune: auto searches
  shrinkage: [0.001, 0.01, 0.03, 0.1, 0.2, 0.4, 0.6, 0.8, 1.0]
