description: Mixture discriminant analysis, three Gaussians a class
estimator:
  _target_: foldwise.models.mixture.MixtureDiscriminant
  subclasses: 3
scale: standard
encode: onehot
impute: auto
space:  # what tune: auto searches
  subclasses: [1, 2, 3, 5, 8]
  reg_covar: [0.001, 0.01, 0.1, 1]
