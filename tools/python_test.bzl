"""Python tests, run by Debian's interpreter so that they see Debian's packages."""

def python_test(name, src, data = [], **attributes):
    """Runs a unittest file from the root of the source tree, with that root on the import path.

    Args:
      name: the test.
      src: the file.
      data: the modules that it imports, the programs that it runs and the files that it reads.
      **attributes: as for any test.
    """
    native.sh_test(
        name = name,
        srcs = ["//tools:run_python.sh"],
        args = ["$(rootpath %s)" % src],
        data = [src] + data,
        **attributes
    )
