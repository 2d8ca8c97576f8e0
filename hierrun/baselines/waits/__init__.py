"""The pipeline of Vercellino et al. (2023), which `hierrun waits` compares with hierrun's own."""

SPLITS = ("random", "last-day", "sliding")
REDUCTIONS = ("both", "pca", "lasso", "none")
BINNINGS = ("uniform", "log-uniform", "log-kmeans", "balanced")
CLASS_COUNTS = (4, 6, 8)
NETWORKS = ("network", "dropout-network")
METHODS = ("naive-bayes", "neighbours", *NETWORKS, "hierrun")
