"""The job table, and the solver configs that say which of its columns are features."""
