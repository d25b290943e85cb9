//! Glassledger's tree model, selectors, diffs and verdict rules.
