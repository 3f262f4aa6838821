description: Rules from partial C4.5 trees, by WEKA's PART (needs Java and the extra weka)
estimator:
  _target_: foldwise.models.weka.C45RulesClassifier
  confidence: 0.25
  min_samples_leaf: 2
scale: none
encode: ordinal
impute: auto
space:  # what tune: auto searches
  confidence: [0.01, 0.05, 0.1, 0.25, 0.5]
  min_samples_leaf: [1, 2, 5, 10, 20]
