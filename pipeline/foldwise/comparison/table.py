from foldwise.score_tables.table import ScoreTable as ScoreTable  # FORWARDER
