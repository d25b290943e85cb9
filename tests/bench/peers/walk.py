"""Prints how many milliseconds pyatspi takes to read the role, name and states of every object of the one app."""

import time

import pyatspi


def walk(node):
    node.getRoleName()
    node.getState()
    return [node.name] + [name for child in node for name in walk(child)]


[app] = [app for app in pyatspi.Registry.getDesktop(0) if app.name == "gtk3-widget-factory"]
began = time.perf_counter()
assert len(walk(app)) > 200
print((time.perf_counter() - began) * 1000)
