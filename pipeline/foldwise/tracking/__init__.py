"""Logging results to MLflow, which is a view of the results folder and never the record.

MLflow takes seconds to import and minutes to give up on a dead server, so only a child process imports it.

    in the study's process    `tracker` (start here) has `planning` turn results into the plans of `runs`,
                              and sends them to `logger_process`
    in the logger process     `writer` uses `search` to see what the `store` lacks, and writes that;
                              `saved_model` packs a refitted model, and `throttling` waits for a busy server

`uri` says where the store is, and `ui` serves MLflow's pages for it.
"""
