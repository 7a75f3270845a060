if(SONDE_HAVE_SERVER)
  sonde_library(sonde_store sonde_base optional_SERVER)
endif()
