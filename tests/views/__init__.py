"""A package, so that the browser is closed before the tests of other folders run."""
