"""Drawing Home and its previews."""
