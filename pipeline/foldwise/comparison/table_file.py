from foldwise.score_tables.reader import read_score_table as read_score_table  # FORWARDER
