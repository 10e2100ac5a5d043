"""What the figures and the report share: what is worth showing, its points, and its labels. No Matplotlib."""
