"""What all kinds of item share: the journal, loading, consolidation and checking."""
