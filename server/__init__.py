"""The program: the command line and the ASGI app."""
