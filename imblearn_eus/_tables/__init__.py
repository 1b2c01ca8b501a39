"""From the cells of a raw table to numbers. All but arrays of numbers need pandas."""
