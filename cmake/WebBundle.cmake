# Embeds the web pages' bundles in C targets.
include_guard(GLOBAL)

# sonde_web_bundle(TARGET NAME): TARGET gains `const struct web_bundle web_bundle_NAME` (see
# src/base/web_bundle.h), made from web/src/apps/NAME.ts. A release's web/dist is used as it is.
# Without that, Node.js and web/node_modules build it; without those, the bundle is empty.
function(sonde_web_bundle target name)
  set(web ${PROJECT_SOURCE_DIR}/web)
  set(embed ${PROJECT_SOURCE_DIR}/cmake/embed_bundle.py)
  set(source ${SONDE_GENERATED}/web_bundle_${name}.c)
  find_program(SONDE_NODE NAMES node nodejs)

  # Globs, so that the build notices when either appears.
  file(GLOB prebuilt CONFIGURE_DEPENDS ${web}/dist/${name}.*)
  file(GLOB bundler CONFIGURE_DEPENDS ${web}/node_modules/esbuild/package.json)

  set(folder "")
  set(inputs "")
  set(build "")
  if(prebuilt)
    set(folder ${web}/dist)
    set(inputs ${prebuilt})
  elseif(bundler AND SONDE_NODE)
    set(folder ${SONDE_GENERATED}/web)
    file(GLOB_RECURSE inputs CONFIGURE_DEPENDS ${web}/src/*)
    list(APPEND inputs ${web}/tools/bundle.mjs ${web}/package-lock.json)
    set(build COMMAND ${SONDE_NODE} ${web}/tools/bundle.mjs ${folder} ${name})
  else()
    message(STATUS "Building without the ${name} page: install Node.js and run \"npm ci\" in web/")
  endif()

  add_custom_command(OUTPUT ${source} ${build}
    COMMAND Python3::Interpreter ${embed} ${source} ${name} ${folder}
    DEPENDS ${embed} ${inputs} COMMENT "Embedding the ${name} page" VERBATIM)
  target_sources(${target} PRIVATE ${source})
endfunction()
