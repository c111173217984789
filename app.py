from kseg.ui import shell

shell.run()
