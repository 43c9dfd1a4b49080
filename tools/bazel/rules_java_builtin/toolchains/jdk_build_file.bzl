"""Stands in for the Java rules, which nothing here uses."""

JDK_BUILD_TEMPLATE = ""
