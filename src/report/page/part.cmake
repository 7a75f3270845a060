include(WebBundle)
sonde_web_bundle(sonde_report report)
sonde_registry(sonde_report page_parts "struct page_part" page_part_*.c)
