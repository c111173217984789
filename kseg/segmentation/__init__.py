"""From a picture and settings to a model, a result and its scores."""
