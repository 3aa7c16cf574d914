"""The one reader of tables: CSV, TSV, xlsx, JSON and Parquet."""
