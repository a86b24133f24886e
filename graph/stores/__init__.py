"""The two stores."""
