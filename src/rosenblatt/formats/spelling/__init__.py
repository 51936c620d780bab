"""How people spell names, numbers, dates and times in a cell."""
