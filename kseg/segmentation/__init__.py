"""Settings, the kinds of model, results, scores and the model file."""
