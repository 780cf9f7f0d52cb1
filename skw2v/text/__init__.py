"""From documents to token ids, and from token ids to pooled rows."""
