# libcurl and the libraries behind it take 10 ms to load, so only the first URL loads them.
pkg_check_modules(HTTP REQUIRED IMPORTED_TARGET libcurl>=7.88 libmd pugixml)

add_feedline_module(http PkgConfig::HTTP)
