"""The DuckDB store: schema, migrations, transactions and all SQL."""
