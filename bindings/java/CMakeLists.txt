find_package(Java 17 REQUIRED COMPONENTS Development)
include(UseJava)
find_jar(JNA_JAR jna)

set(CMAKE_JAVA_COMPILE_FLAGS --release 17 -encoding UTF-8 -Xlint:all,-path)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.java)
add_jar(feedline_jar SOURCES ${sources} INCLUDE_JARS ${JNA_JAR} OUTPUT_NAME feedline)

install_jar(feedline_jar DESTINATION ${CMAKE_INSTALL_DATADIR}/java)
