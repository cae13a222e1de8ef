# The R half of fast_greedy.py. The loop keeps R running between fits.
suppressPackageStartupMessages(library(igraph))

requests <- file("stdin", "r")
while (length(folder <- readLines(requests, n = 1))) {
  options <- read.csv(file.path(folder, "options.csv"))
  edges <- read.csv(file.path(folder, "edges.csv"), colClasses = "numeric")

  # Cells arrive numbered from 0.
  graph <- make_graph(c(rbind(edges$source, edges$target)) + 1, n = options$n_cells, directed = FALSE)
  tree <- cluster_fast_greedy(graph, weights = edges$weight)
  labels <- cut_at(tree, no = min(max(options$clusters, count_components(graph)), options$n_cells))

  cat(labels, "\n", file = file.path(folder, "labels.txt"))
  cat(modularity(graph, labels, weights = edges$weight), file = file.path(folder, "objective.txt"))
  cat("done", folder, "\n")
  flush(stdout())
}
