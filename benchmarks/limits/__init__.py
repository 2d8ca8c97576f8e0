"""Every limit of docs/limits.md, tried under caps on memory and time. A module for each area."""
