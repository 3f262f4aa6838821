description: FACT, a tree split by linear discriminant analysis and not pruned
estimator:
  _target_: foldwise.models.fact.FactClassifier
scale: none
encode: none
impute: auto
space:  # what tune: auto searches
  f_threshold: [2, 4, 8]
  min_class_rows: [2, 5, 10, 20]
