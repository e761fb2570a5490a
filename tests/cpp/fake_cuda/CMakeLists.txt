# The real CUDA module, over fakes of NVIDIA's libraries that are compiled against NVIDIA's headers.
find_package(CUDAToolkit 12.1 QUIET)
foreach(header cuda_runtime_api nvjpeg cufile)
  find_path(${header}_FOLDER ${header}.h HINTS ${CUDAToolkit_INCLUDE_DIRS} ${CMAKE_PREFIX_PATH}
    PATH_SUFFIXES nvidia/cu13/include)
  list(APPEND nvidia_headers ${${header}_FOLDER})
endforeach()
find_path(NVCUVID_FOLDER ffnvcodec/dynlink_cuviddec.h)
if("${nvidia_headers};${NVCUVID_FOLDER}" MATCHES NOTFOUND OR NOT TARGET feedline_ffmpeg)
  message(STATUS "Building without the tests of the GPU code, which need NVIDIA's headers")
  return()
endif()
file(STRINGS ${cuda_runtime_api_FOLDER}/cuda_runtime_api.h version REGEX "^#define CUDART_VERSION")
string(REGEX MATCH "[0-9][0-9]" cuda_major "${version}")

pkg_check_modules(FAKE_CODECS REQUIRED IMPORTED_TARGET libavformat libavcodec libavutil libjpeg)
add_library(fake_cuda SHARED
  cufile.cc driver.cc memory.cc nvcuvid.cc nvjpeg.cc state.cc streams.cc video.cc)
unite_by_folder(fake_cuda)
set_target_properties(fake_cuda PROPERTIES CXX_VISIBILITY_PRESET default)
target_include_directories(fake_cuda SYSTEM PUBLIC ${nvidia_headers} ${NVCUVID_FOLDER})
target_link_libraries(fake_cuda PRIVATE PkgConfig::FAKE_CODECS)

# One library answers to all four names. Two of them lie where NVIDIA's wheels would put them.
set(wheel_folder ${PROJECT_BINARY_DIR}/nvidia/cu13/lib)
file(MAKE_DIRECTORY ${wheel_folder})
foreach(link libcuda.so.1 libnvcuvid.so.1
    ${wheel_folder}/libnvjpeg.so.${cuda_major} ${wheel_folder}/libcufile.so.0)
  cmake_path(ABSOLUTE_PATH link BASE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  file(CREATE_LINK ${CMAKE_CURRENT_BINARY_DIR}/libfake_cuda.so ${link} SYMBOLIC)
endforeach()
# Unlike a RUNPATH, a program's RPATH also serves FFmpeg's calls of dlopen.
target_link_options(fake_cuda INTERFACE
  $<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:LINKER:--disable-new-dtags,-rpath,${wheel_folder}>)

# It takes the module's name, and its place beside the tests.
file(GLOB module_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/modules/cuda/*.cc)
add_library(cuda_on_fakes MODULE ${module_sources} host_kernels.cc)
unite_by_folder(cuda_on_fakes)
target_include_directories(cuda_on_fakes PRIVATE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/modules/cuda)
target_link_libraries(cuda_on_fakes PRIVATE fake_cuda fmt::fmt ${CMAKE_DL_LIBS})
target_link_options(cuda_on_fakes PRIVATE LINKER:--wrap=access)
set_target_properties(cuda_on_fakes PROPERTIES OUTPUT_NAME feedline_cuda
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/.. BUILD_RPATH "${NVIDIA_WHEEL_FOLDERS}")

# For tools/gpu/coverage.py.
if(FEEDLINE_SANITIZE MATCHES address)
  foreach(module cuda_on_fakes feedline_ffmpeg)
    target_compile_options(${module} PRIVATE --coverage -fprofile-update=atomic)
    target_link_options(${module} PRIVATE --coverage)
  endforeach()
endif()
