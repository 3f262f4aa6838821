from foldwise.engine.dask import DaskExecutor as DaskExecutor  # FORWARDER
