"""The models of Yassine et al., "Multinational Address Parsing: A Zero-Shot Evaluation". See docs/paper-models.md."""
