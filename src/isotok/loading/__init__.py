"""From a source to a Spec and its settings, by the rules of `transformers`."""
