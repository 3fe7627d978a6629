# How all of our own code is compiled.
set(hwtally_warnings -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes
                     -Wformat=2 -Wundef -Wcast-qual -Wvla)
if(HWTALLY_WERROR)
  list(APPEND hwtally_warnings -Werror)
endif()

function(hwtally_own_code target)
  set_target_properties(${target} PROPERTIES C_STANDARD 11 C_STANDARD_REQUIRED ON C_EXTENSIONS OFF
                                             C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON)
  target_compile_definitions(${target} PRIVATE _GNU_SOURCE _FILE_OFFSET_BITS=64)
  target_include_directories(${target} PRIVATE ${hwtally_SOURCE_DIR}/include ${hwtally_SOURCE_DIR}/src)
  target_compile_options(${target} PRIVATE ${hwtally_warnings})
endfunction()

# Makes a C file that holds a text file as the string `name`.
function(hwtally_embed name file output_variable)
  file(READ ${file} bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
  set(output ${PROJECT_BINARY_DIR}/${name}.c)
  file(CONFIGURE OUTPUT ${output} CONTENT "const unsigned char ${name}[] = {${bytes}0};\n")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  set(${output_variable} ${output} PARENT_SCOPE)
endfunction()
