"""Links to /batch lead to Measure."""

from kseg.ui import shell

shell.begin(__file__)
