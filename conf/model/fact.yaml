description: FACT, a tree split by linear discriminant analysis and not pruned
estimator:
  _target_: foldwise.models.fact.FactClassifier
scale: none
encode: none
impute: auto
