# Compiles text files into a target, so that it runs from any directory.

# Writes `output` from the CMake template `content`, in which @entries@ stands for a line
# {"path", "text"} for each of the remaining arguments. Paths are relative to `base`.
function(fhegpu_embed_files output base content)
  set(entries "")
  foreach(file IN LISTS ARGN)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${base}/${file}")
    file(READ "${base}/${file}" text)
    string(APPEND entries "{\"${file}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT "${output}" @ONLY CONTENT "${content}")
endfunction()

# Sets `result` to the remaining arguments and all the project's headers that they include, directly
# or not. All paths are relative to the top of the project.
function(fhegpu_included_headers result)
  set(found "")
  set(pending ${ARGN})
  while(pending)
    list(POP_FRONT pending file)
    if(NOT file IN_LIST found)
      list(APPEND found ${file})
      file(STRINGS "${PROJECT_SOURCE_DIR}/${file}" includes REGEX "^#include \"")
      list(TRANSFORM includes REPLACE "^#include \"([^\"]+)\".*" "\\1")
      list(APPEND pending ${includes})
    endif()
  endwhile()
  set(${result} ${found} PARENT_SCOPE)
endfunction()
