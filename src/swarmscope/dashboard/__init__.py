"""The web app, its store, and the forwarding of alerts."""
