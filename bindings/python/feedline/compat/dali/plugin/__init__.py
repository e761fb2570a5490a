"""The iterators that hand a pipeline's batches to a framework."""
