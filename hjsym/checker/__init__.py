"""The checker: the only code on which `proved` and a value's certificate rest. docs/checker.md states its rules.

This folder imports nothing else of hjsym. Copy it anywhere and run `python -m checker FILE`.
"""
