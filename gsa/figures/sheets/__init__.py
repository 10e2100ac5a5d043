"""The figures that the commands write, each a sheet of several panels."""
