set(report_files "")
