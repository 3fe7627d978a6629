cmake_minimum_required(VERSION 4.4)

file(STRINGS include/hwtally.h version_line REGEX "define HWTALLY_VERSION")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(hwtally VERSION ${version} LANGUAGES C
        DESCRIPTION "What a piece of code cost, from Linux performance counters")

option(HWTALLY_CORE_ONLY "Build only the counter API, as a static library that needs libc alone" OFF)
option(HWTALLY_WERROR "Treat warnings as errors" OFF)
option(HWTALLY_FUZZ "Build the libFuzzer targets; needs clang" OFF)
option(HWTALLY_INSTALL "Generate the install rules" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "The build type" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/settings.cmake)
include(cmake/simulator.cmake)
include(cmake/library.cmake)
if(full_build)
  add_subdirectory(sim)
endif()

if(HWTALLY_INSTALL)
  include(cmake/install.cmake)
endif()

if(PROJECT_IS_TOP_LEVEL AND TARGET hwtally_cli)
  option(BUILD_TESTING "Build the tests, examples and benchmarks" ON)
  if(BUILD_TESTING)
    enable_testing()
    add_subdirectory(examples)
    add_subdirectory(benchmarks)
    add_subdirectory(tests)
  endif()
endif()
