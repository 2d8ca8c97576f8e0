"""A trained model: training it, saving and loading it, and the answers that it gives."""
