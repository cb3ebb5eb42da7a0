"""PTYs, their journals, screens and viewers, and the keeper that holds them."""
