include(CMakePackageConfigHelpers)

set(libraries feedline feedline_c feedline_mxnet)
get_property(modules GLOBAL PROPERTY FEEDLINE_MODULES)
set_target_properties(feedline_c feedline_mxnet PROPERTIES INSTALL_RPATH $ORIGIN)
# Only the C interfaces are stable as binaries. A wheel cannot hold the links that versions need.
if(NOT FEEDLINE_PYTHON)
  set_target_properties(feedline PROPERTIES SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  set_target_properties(feedline_c feedline_mxnet PROPERTIES SOVERSION 1)
endif()
# The second is its place in the Python package.
set_target_properties(feedline_cli PROPERTIES
  INSTALL_RPATH "$ORIGIN/../${CMAKE_INSTALL_LIBDIR};$ORIGIN/../lib")

install(TARGETS ${libraries} EXPORT feedline INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS ${modules} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
install(TARGETS feedline_cli)
install(DIRECTORY include/ TYPE INCLUDE)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/feedline)
install(EXPORT feedline NAMESPACE feedline:: FILE feedline-config.cmake DESTINATION ${package_folder})
write_basic_package_version_file(feedline-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/feedline-config-version.cmake DESTINATION ${package_folder})

# Relative paths let the installed tree be moved, as `cmake --install --prefix` does.
file(RELATIVE_PATH headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
foreach(library ${libraries})
  configure_file(cmake/library.pc.in ${library}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${library}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()

if(FEEDLINE_PYTHON)
  set(in_wheel COMPONENT python EXCLUDE_FROM_ALL)
  set_target_properties(_native PROPERTIES INSTALL_RPATH $ORIGIN/lib)
  install(TARGETS _native LIBRARY DESTINATION feedline ${in_wheel})
  install(TARGETS ${libraries} ${modules} LIBRARY DESTINATION feedline/lib ${in_wheel})
  install(TARGETS feedline_cli RUNTIME DESTINATION feedline/bin ${in_wheel})
  install(DIRECTORY include/ DESTINATION feedline/include ${in_wheel})
endif()
