"""The kinds of model, what users say about their labels, and the model file."""
