# Lists made from file names, so that a new command, rule or sampler is one new file.

# sonde_registry(TARGET ARRAY TYPE PATTERN): each file below the current folder that matches
# PATTERN defines `const TYPE <its name without .c>`. TARGET gains
# `const TYPE *const ARRAY[]`, which lists them by file name and ends with NULL.
function(sonde_registry target array type pattern)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${pattern})
  set(names "")
  foreach(file IN LISTS files)
    get_filename_component(name ${file} NAME_WE)
    list(APPEND names ${name})
  endforeach()
  list(SORT names)
  set(text "/* Generated from the files named ${pattern}. */\n${type};\n")
  set(entries "")
  foreach(name IN LISTS names)
    string(APPEND text "extern const ${type} ${name};\n")
    string(APPEND entries "&${name}, ")
  endforeach()
  string(APPEND text "const ${type} *const ${array}[] = {${entries}0};\n")
  file(CONFIGURE OUTPUT ${SONDE_GENERATED}/${array}.c CONTENT "${text}" @ONLY)
  target_sources(${target} PRIVATE ${SONDE_GENERATED}/${array}.c)
endfunction()

# sonde_include_all(OUTPUT PATTERN): a generated header that includes every matching file.
function(sonde_include_all output pattern)
  file(GLOB files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src ${pattern})
  set(text "")
  foreach(file IN LISTS files)
    string(APPEND text "#include \"${file}\"\n")
  endforeach()
  file(CONFIGURE OUTPUT ${SONDE_GENERATED}/${output} CONTENT "${text}" @ONLY)
endfunction()
