"""A model ready to be solved. It takes each row of `draws` through `dsge.steady`, `dsge.tape` and `dsge.solver`."""

from dsge.model.model import Model

__all__ = ["Model"]
