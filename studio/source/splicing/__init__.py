"""Changes a file's text and keeps its layout. Nothing here knows what an edit is for."""
