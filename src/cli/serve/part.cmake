# This folder is the executable sonde-server, which src/server builds if it has the libraries.
get_target_property(sources sonde SOURCES)
list(FILTER sources EXCLUDE REGEX "/cli/serve/[^/]*$")
set_target_properties(sonde PROPERTIES SOURCES "${sources}")
