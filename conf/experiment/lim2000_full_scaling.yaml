# The study lim2000_scaling with QUEST and FACT added.
# c45 and c45_rules need Java and the extra `weka`.
name: lim2000_full_scaling
datasets: [bcw, cmc, hea, bos, veh, vot]
resampling: {name: holdout, repeats: 8}  # the quickest fits take a millisecond, so time several
scaling: [1000, 2000, 4000, 8000]
metric: error
alpha: 0.1
share: false
models:
  quest_0se: {}
  quest_1se: {}
  fact: {}
  cart_1se: {}
  c45: {}
  c45_rules: {}
  tree: {}
  lda: {encode: k_minus_1}
  qda: {encode: k_minus_1}
  logistic: {encode: k_minus_1}
  mda: {encode: k_minus_1}
  spline_logistic: {encode: k_minus_1}
  regression_classifier: {encode: k_minus_1}
  rbf_network: {encode: k_minus_1}
