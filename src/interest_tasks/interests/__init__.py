"""Interests: terms, dPMI, themes, labels, the classifier, affinities and their evaluation."""
