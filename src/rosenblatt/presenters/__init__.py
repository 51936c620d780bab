"""How each task's results are worded, drawn and exported. ``parts`` says what a task's folder must have."""
