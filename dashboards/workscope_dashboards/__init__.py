"""The dashboard and the report. They read published results only: never the store, never message text."""
