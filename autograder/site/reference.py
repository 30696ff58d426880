"""The API reference page, which Sphinx fills from the docstrings."""

import regkit


def reference_page() -> str:
    sections = {"Data, models and checks": regkit, "Plots": regkit.plots, "Applets": regkit.applets}
    lines = ["# API reference", "", "The examples assume `import regkit as rk`."]
    for title, module in sections.items():
        lines += ["", f"## {title}", "", "```{eval-rst}"]
        for name in module.__all__:
            if callable(member := getattr(module, name)):
                is_class = isinstance(member, type) and module is not regkit.applets
                directive = "autoclass" if is_class else "autofunction"
                lines.append(f".. {directive}:: {module.__name__}.{name}")
        lines.append("```")
    return "\n".join(lines) + "\n"
