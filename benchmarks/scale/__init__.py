"""Every operation through every interface, on both stores and at three sizes, beside its peers."""
