sonde_registry(sonde_analysis diff_parts "struct diff_part" diff_part_*.c)
