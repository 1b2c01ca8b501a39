"""From the cells of a raw table to numbers. This layer needs pandas."""
