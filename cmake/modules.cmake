# add_feedline_module(NAME LIBRARY...) builds the current folder as libfeedline_NAME.so, which
# libfeedline loads from beside itself on first use.
function(add_feedline_module name)
  set(module feedline_${name})
  file(GLOB sources CONFIGURE_DEPENDS *.cc)
  add_library(${module} MODULE ${sources})
  unite_by_folder(${module})
  target_include_directories(${module} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${module} PRIVATE ${ARGN})
  export_only_the_api(${module})
  set_target_properties(${module} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  add_dependencies(feedline ${module})
  set_property(GLOBAL APPEND PROPERTY FEEDLINE_MODULES ${module})
endfunction()

# A test program holds the library's objects itself, and so looks for modules beside itself.
function(use_module program name)
  if(TARGET feedline_${name})
    add_dependencies(${program} feedline_${name})
    file(CREATE_LINK ${PROJECT_BINARY_DIR}/libfeedline_${name}.so
      ${CMAKE_CURRENT_BINARY_DIR}/libfeedline_${name}.so SYMBOLIC)
  endif()
endfunction()

# Where the CUDA module, in the Python package, finds the nvJPEG and cuFile of NVIDIA's wheels. Those
# for CUDA 13 share a folder, and those for CUDA 12 have one each.
set(NVIDIA_WHEEL_FOLDERS cu13 nvjpeg cufile)
list(TRANSFORM NVIDIA_WHEEL_FOLDERS REPLACE ".+" "$ORIGIN/../../nvidia/\\0/lib")
