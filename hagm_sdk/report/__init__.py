"""An evaluation as one HTML page, which needs no script, font or network."""

from hagm_sdk.report.page import check_report_path, write_report

__all__ = ["check_report_path", "write_report"]
