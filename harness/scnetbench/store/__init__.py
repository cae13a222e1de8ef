"""The SQLite file in which a results folder keeps everything."""
