"""The launch form: everything that an experiment file can say, as fields."""
