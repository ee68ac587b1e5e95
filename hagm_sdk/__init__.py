"""An offline neural geocoder that you train on your own table of addresses."""
