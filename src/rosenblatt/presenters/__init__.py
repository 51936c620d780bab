"""How each task's results are worded, drawn and exported, with one folder for each task.

``parts`` lists the modules that such a folder has, and describes each function that they must define.
"""
