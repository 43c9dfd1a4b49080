"""Stands in for the Java rules, which nothing here uses."""

def rules_java_dependencies():
    pass

def rules_java_toolchains():
    pass
