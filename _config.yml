# `fruitlib book` executes the notebooks, stages them beside book/, and renders them with this.
title: Machine Vision for Fruit Inspection
author: The fruitlib authors
copyright: "2027"
only_build_toc_files: true

execute:
  execute_notebooks: "off"

bibtex_bibfiles:
  - references.bib

parse:
  myst_enable_extensions: [colon_fence, dollarmath]

html:
  home_page_in_navbar: true

# With a GitHub address here, or in FRUITLIB_REPOSITORY, notebooks get Binder and Colab buttons.
repository:
  url: ""
  branch: main

sphinx:
  recursive_update: true
  config:
    # The whole list, so that Jupyter Book's thebe, whose script fails on every page, is left out.
    extensions:
      - jupyter_book
      - myst_nb
      - sphinx_book_theme
      - sphinx_comments
      - sphinx_copybutton
      - sphinx_design
      - sphinx_external_toc
      - sphinx_togglebutton
      - sphinxcontrib.bibtex
      - sphinx.ext.autodoc
      - sphinx.ext.napoleon
      - fruitbook.commands.extension
    # A top bar would bring a hidden menu button, and the visible one would stop working.
    html_theme_options: {navbar_persistent: []}
    html_context: {default_mode: auto} # without one, the theme logs an error on a first visit
    myst_heading_anchors: 2
    html_use_index: false
    html_math_renderer: svg # MathJax would need a network
    autodoc_typehints: none # the docstrings give shapes and units
    napoleon_custom_sections: [[Attributes, params_style]]
    napoleon_use_rtype: false
    default_role: code
    toc_object_entries_show_parents: hide
    nb_output_stderr: error # no warning may reach a page
    bibtex_reference_style: author_year
    bibtex_default_style: plain
