"""`hierrun eval`: the tree of Bethaz et al. (2022), tested as its paper tests it."""
