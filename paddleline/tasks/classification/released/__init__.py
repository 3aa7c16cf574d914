"""The first release's names whose arguments or meaning have changed, over today's code.

Only paddleline/moved.py leads here. Nothing in the project imports them.
"""
