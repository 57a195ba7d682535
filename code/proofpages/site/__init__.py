"""The MkDocs host. Nothing outside this package imports MkDocs or Material."""
