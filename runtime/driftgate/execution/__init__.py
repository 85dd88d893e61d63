"""One run, from job to verdict, and the worker processes that hold runs apart."""
