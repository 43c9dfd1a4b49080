workspace(name = "costmodel")

load("//tools:system_libraries.bzl", "system_libraries")

# Every library is the machine's own: see tools/packages.sh.
system_libraries(name = "system")

# Bazel 4 would download these. Bazel 7 gets its stand-ins from tools/bazel/7.bazelrc.
local_repository(
    name = "rules_cc",
    path = "tools/bazel/rules_cc",
)

local_repository(
    name = "remote_coverage_tools",
    path = "tools/bazel/remote_coverage_tools",
)

local_repository(
    name = "rules_java",
    path = "/usr/share/bazel/rules/java",
)
