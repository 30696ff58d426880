"""Sphinx settings for the site."""

project = html_title = "Regression with regkit"
author = "the regkit authors"
copyright = "2027, the regkit authors. Prose CC BY 4.0, code BSD-3-Clause"

extensions = [
    "autograder.site.search",
    "autograder.site.tables",
    "myst_nb",
    "sphinx.ext.autodoc",
    "sphinx.ext.napoleon",
    "sphinx-mathjax-offline",
]
myst_enable_extensions = ["dollarmath"]
myst_dmath_double_inline = True
myst_heading_anchors = 3
nb_execution_mode = "off"
# An exercise may come before the first section.
suppress_warnings = ["myst.header"]
autodoc_typehints = "none"
default_role = "code"
highlight_language = "text"

html_theme = "sphinx_book_theme"
html_theme_options = {
    "use_download_button": False,
    "use_fullscreen_button": False,
    "pygments_light_style": "a11y-high-contrast-light",
    "pygments_dark_style": "a11y-high-contrast-dark",
}
html_context = {"default_mode": "auto"}
templates_path = ["templates"]
html_additional_pages = {"search": "search.html"}
html_use_index = False
html_static_path = ["static"]
html_css_files = ["course.css"]
html_js_files = [("answers.js", {"defer": "defer"})]
html_copy_source = False
html_show_sourcelink = False
