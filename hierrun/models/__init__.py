"""Estimators over `X` and a positive `y`. They know nothing of jobs.

Start with `tree`: the hierarchical classifier of Bethaz et al. (2022), which hierrun is named for.
`hierarchy` is its shape, `thresholds` finds its edges, and `learners` fill its nodes and leaves.
"""
