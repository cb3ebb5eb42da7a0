"""The copies of Callboard that no package manager looks after: a VSIX's, and one sent to a host."""
