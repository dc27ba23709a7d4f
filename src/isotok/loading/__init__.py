"""From a folder or a hub name to a Spec and its settings, by the rules of `transformers`."""
