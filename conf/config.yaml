# The defaults. A study file overrides them, and the command line overrides both.
defaults:
  - _self_
  - dataset: null
  - model: null
  - resampling: null
  - engine: local
  - experiment: null
  - override hydra/launcher: foldwise
  - override hydra/sweeper: foldwise
  - override hydra/job_logging: none

name: null
datasets: null       # names, suites, files or entries; `dataset` replaces them
models: null         # presets, or settings by name; `model` replaces them
feature_sets: {}     # {name: {keep or drop: [columns]}}, crossed with the models
tuning: {}           # method, draws, resampling and metric, for every tuned model
registry: null       # your own datasets.yaml
target: null
group: null
positive: null
entry: {}            # other keys of a data set's entry, laid over every entry

resampling: {name: auto}
metric: null         # the one that ranks; null is accuracy, or rmse for regression
extra_metrics: []
costs: null          # {actual: {predicted: cost}}
seed: 0
model_seeds: null    # a number of seeds: a randomised model is fitted with each, and scored by their mean
alpha: 0.05
control: null
rope: null
time_budget: null    # seconds a fit, for the recommendation

noise: {attributes: 0, labels: []}
learning_curve: []   # shares of the training rows
scaling: []          # numbers of training rows, for timing
importance: null     # true shuffles each input among the test rows, to see which the models need

out: null
show: []             # metrics to print beside the ranking one
percent: false
save_models: false
refit: null          # train keeps the test rows out of a final model; by default it learns from all rows
tracking: {enabled: true, uri: null, experiment: null}   # null is what MLflow's variables say

workers: null        # null is every core
timeout: null        # seconds a fit
share: true
cache: true          # or a folder
python_path: []      # more folders with your own estimators and metrics
limits: {}

hydra:
  output_subdir: null
  run: {dir: .}
  job: {name: foldwise, chdir: false}
