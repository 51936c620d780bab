"""Users' numbers, labels and files, read as exact fractions with no scaling and no encoding."""
