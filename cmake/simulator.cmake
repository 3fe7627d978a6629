# What the library needs for --sim: Valgrind's header, if there is one, and where the tool in sim/ will be.
find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND AND CMAKE_SYSTEM_NAME STREQUAL "Linux")
  pkg_check_modules(VALGRIND QUIET valgrind)
endif()
set(hwtally_sim_name hwtally-sim)

function(hwtally_use_simulator target)
  if(VALGRIND_FOUND)
    target_compile_definitions(${target} PRIVATE HWT_HAS_VALGRIND)
    target_include_directories(${target} SYSTEM PRIVATE ${VALGRIND_INCLUDE_DIRS})
  endif()

  set(folder ${CMAKE_INSTALL_FULL_LIBEXECDIR}/hwtally)
  file(RELATIVE_PATH from_command ${CMAKE_INSTALL_FULL_BINDIR} ${folder})
  file(RELATIVE_PATH from_library ${CMAKE_INSTALL_FULL_LIBDIR} ${folder})
  set_property(SOURCE ${hwtally_SOURCE_DIR}/src/sys/sim_tool.c PROPERTY COMPILE_DEFINITIONS
               SIM_TOOL_NAME="${hwtally_sim_name}" SIM_BUILD_FOLDER="${hwtally_BINARY_DIR}" SIM_INSTALL_FOLDER="${folder}"
               SIM_FOLDER_FROM_COMMAND="${from_command}" SIM_FOLDER_FROM_LIBRARY="${from_library}")
endfunction()
