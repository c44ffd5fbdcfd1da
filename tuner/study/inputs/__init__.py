"""Inputs: the files that decide results although no key of the spec is about them.

They are found in a command's words and scripts (`named`), or seen while Python code runs
(`execution.file_watcher`). A store remembers them, and an edit makes a new version (`versions`).
"""
