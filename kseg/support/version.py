"""kseg's version, where every folder may import it."""

__version__ = "0.3.0.dev0"
