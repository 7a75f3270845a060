sonde_registry(sonde_analysis finding_rules "struct rule" rule_*.c)
