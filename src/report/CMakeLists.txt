sonde_library(sonde_report sonde_analysis)
sonde_registry(sonde_report report_sections "struct section" section_*.c)
sonde_registry(sonde_report report_formats "struct report_format" format_*.c)
sonde_registry(sonde_report export_formats "struct export_format" export_*.c)
