"""Pictures in files: reading, writing, colour and metadata."""
