"""One model in memory, whoever trained it; its stored form, and the migrations of older ones."""
