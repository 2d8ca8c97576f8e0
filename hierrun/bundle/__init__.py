"""A trained model: training it, saving and loading it, and asking it."""
