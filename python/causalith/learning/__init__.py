"""The posterior over DAGs, given data."""
