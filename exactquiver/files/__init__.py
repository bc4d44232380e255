"""Networks and representations on disk."""

from exactquiver.files.storage import load, save

__all__ = ["load", "save"]
