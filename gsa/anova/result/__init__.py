"""What the caller gets: labelled indices, notes, the fitted functions, and their stored form."""
