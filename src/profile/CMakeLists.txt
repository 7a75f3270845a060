sonde_library(sonde_profile sonde_record)
sonde_registry(sonde_profile profile_parts "struct profile_part" part_*.c)
