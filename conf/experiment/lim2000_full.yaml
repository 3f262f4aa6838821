# The study lim2000 with QUEST and FACT added, the trees that Lim, Loh & Shih single out.
# docs/models.md says which of the paper's methods each model is, or only resembles.
# c45 and c45_rules need Java and the extra `weka`.
name: lim2000_full
datasets: [lim2000, lim2000_noise]
resampling: lim
metric: error
alpha: 0.1
share: false  # training time is a criterion, so every model does all of its own work
time_budget: 600
models:
  # Trees and rules
  quest_0se: {}
  quest_1se: {}
  fact: {}
  cart_0se: {}
  cart_1se: {}
  c45: {}
  c45_rules: {}
  tree: {}
  stump: {preset: tree, estimator: {max_depth: 1}}
  # Statistical methods
  lda: {encode: k_minus_1}
  qda: {encode: k_minus_1}
  nearest_neighbor: {encode: k_minus_1}
  logistic: {encode: k_minus_1}
  pda: {encode: k_minus_1}
  mda: {encode: k_minus_1}
  spline_logistic: {encode: k_minus_1}
  regression_classifier: {encode: k_minus_1}
  naive_bayes: {encode: k_minus_1}
  # Neural networks
  rbf_network: {encode: k_minus_1}
  mlp: {encode: k_minus_1}
