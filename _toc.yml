format: jb-book
root: book/index
parts:
  - caption: The method
    numbered: 1
    chapters:
      - file: notebooks/01_data_description
      - file: notebooks/02_baseline_vs_compositional
      - file: notebooks/03_shap_values
      - file: notebooks/04_shap_figure_reproduction
      - file: notebooks/05_summary_generation
      - file: notebooks/06_published_summaries
