find_package(CLI11 REQUIRED)

add_executable(feedline_cli main.cc info.cc bench.cc cache.cc check.cc show.cc)
unite_by_folder(feedline_cli)
set_target_properties(feedline_cli PROPERTIES OUTPUT_NAME feedline)
target_link_libraries(feedline_cli PRIVATE feedline::feedline CLI11::CLI11 fmt::fmt)
