# IPython runs this in each new kernel of the environment, so that resuming needs no extension.
if hasattr(__import__("IPython").get_ipython(), "kernel"):
    __import__("importlib").import_module("regkit.workspace.resume").session()
