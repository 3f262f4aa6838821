"""The multirun of speed.py as it is usually built: a job that scores, and logs by MLflow's fluent API."""

import json
from pathlib import Path

import hydra
from hydra.core.config_store import ConfigStore

ConfigStore.instance().store("config", {"dataset": "iris", "model": "lda"})


@hydra.main(config_name="config", version_base="1.3")
def job(config):
    import mlflow
    from peer import read_splits, ten_by_ten

    scores = ten_by_ten(config.dataset, config.model, read_splits(), n_jobs=1)  # two jobs run at a time
    row = config.dataset, config.model, scores["test_accuracy"].tolist()
    Path(f"peer-{config.dataset}-{config.model}.json").write_text(json.dumps([row]))
    mlflow.set_tracking_uri("sqlite:///outputs/mlflow.db")
    with mlflow.start_run():
        mlflow.log_params(dict(config))
        mlflow.log_metrics({name: values.mean() for name, values in scores.items()})
        for step, accuracy in enumerate(scores["test_accuracy"]):
            mlflow.log_metric("fold_accuracy", accuracy, step=step)


if __name__ == "__main__":
    job()
