"""Where each student stands, and the exports and reports that say so."""
