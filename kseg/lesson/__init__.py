"""A run retold as frames, each with a picture, a colour cloud and a sentence. It fits nothing."""
