description: QUEST, pruned to within one standard error of the least (the 1-SE rule)
estimator:
  _target_: foldwise.models.quest.QuestClassifier
  se_rule: 1.0
  folds: 10
scale: none
encode: none
impute: auto
space:  # what tune: auto searches
  alpha: [0.01, 0.05, 0.2]
  min_samples_split: [5, 10, 20, 40]
