"""The errors that kseg raises for files. Their messages are written for users."""


class KsegError(ValueError):
    """A file or a request that kseg cannot use."""


class PictureError(KsegError):
    """A picture that cannot be read, or that has no pixel left to segment."""


class ModelError(KsegError):
    """A saved model that is damaged or comes from a newer kseg."""


class WeightsError(KsegError):
    """The pretrained network's weights are missing or damaged, and cannot be fetched."""
