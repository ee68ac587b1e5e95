"""Geocoding a table from file to file, in one process or several."""

from hagm_sdk.jobs.job import JobReport, geocode_table

__all__ = ["JobReport", "geocode_table"]
