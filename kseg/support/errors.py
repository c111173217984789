"""The errors that kseg raises for files. Their messages are written for users."""


class KsegError(ValueError):
    """A file or a request that kseg cannot use. Catch this for any of the kinds below.

    >>> issubclass(kseg.PictureError, kseg.KsegError)
    True
    """


class PictureError(KsegError):
    """A picture that cannot be read, or that has no pixel left to segment.

    >>> kseg.load(b"")
    Traceback (most recent call last):
    kseg.support.errors.PictureError: The file is empty.
    """


class NeedsExampleError(PictureError):
    """Objects cannot be told from the rest of this picture until one is pointed at."""


class ModelError(KsegError):
    """A saved model that is damaged or comes from a newer kseg.

    >>> kseg.load_model(b"[]")
    Traceback (most recent call last):
    kseg.support.errors.ModelError: This is not a kseg model.
    """


class WeightsError(KsegError):
    """The pretrained network's weights are missing or damaged, and cannot be fetched.

    >>> try:
    ...     result = kseg.segment("photo.jpg", features="things")
    ... except kseg.WeightsError:
    ...     result = kseg.segment("photo.jpg", features="place")
    """


class ProjectError(KsegError):
    """A saved project, or a sheet of groups, that cannot be used."""


class SheetError(ProjectError):
    """A CSV or Excel file that cannot be read as a table."""
