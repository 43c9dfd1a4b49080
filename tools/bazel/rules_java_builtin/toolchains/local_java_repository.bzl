"""Stands in for the Java rules, which nothing here uses."""

def local_java_repository(**_attributes):
    pass
