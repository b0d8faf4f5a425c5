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

launch_buttons:
  binderhub_url: ""

sphinx:
  config:
    nb_output_stderr: error # no warning may reach a page
    bibtex_reference_style: author_year
    bibtex_default_style: plain
