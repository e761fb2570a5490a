# A target for each folder of src. A layer may include only those before it, which a test checks.
set(layers platform core gpu storage containers media formats pipeline ops views loader inspect compat)

# The tests link these objects directly, to reach what the shared library hides.
add_library(feedline_objects INTERFACE)
set(above feedline_dependencies)
foreach(layer ${layers})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${layer}/*.cc)
  if(NOT sources)
    continue()
  endif()
  add_library(feedline_${layer} OBJECT ${sources})
  target_include_directories(feedline_${layer} PUBLIC include src)
  target_link_libraries(feedline_${layer} PUBLIC ${above})
  unite_by_folder(feedline_${layer})
  target_link_libraries(feedline_objects INTERFACE feedline_${layer})
  target_sources(feedline_objects INTERFACE $<TARGET_OBJECTS:feedline_${layer}>)
  set(above feedline_${layer})
endforeach()
