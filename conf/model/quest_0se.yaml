description: QUEST, pruned to the least cross-validated error (the 0-SE rule)
estimator:
  _target_: foldwise.models.quest.QuestClassifier
  se_rule: 0.0
  folds: 10
scale: none
encode: none
impute: auto
