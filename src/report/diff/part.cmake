sonde_registry(sonde_report diff_formats "struct diff_format" diff_format_*.c)
