find_package(CUDAToolkit 12 QUIET)
if(NOT CUDAToolkit_FOUND OR NOT CUDAToolkit_NVCC_EXECUTABLE OR FEEDLINE_SANITIZE)
  message(STATUS "Building without CUDA")
  return()
endif()

# One small file needs nvcc, so the project as a whole does not depend on the CUDA language.
set(kernels ${CMAKE_CURRENT_BINARY_DIR}/kernels.o)
add_custom_command(OUTPUT ${kernels} DEPENDS kernels.cu DEPFILE ${kernels}.d
  COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++20 -O3 -arch=${FEEDLINE_CUDA_ARCH} --fmad=false
    -lineinfo --expt-relaxed-constexpr -Xcompiler=-fPIC,-fvisibility=hidden
    -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/src
    -MD -MF ${kernels}.d -c ${CMAKE_CURRENT_SOURCE_DIR}/kernels.cu -o ${kernels})

add_feedline_module(cuda CUDA::cudart_static fmt::fmt ${CMAKE_DL_LIBS})
target_sources(feedline_cuda PRIVATE ${kernels})
target_include_directories(feedline_cuda BEFORE PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_options(feedline_cuda PRIVATE -Wl,--no-undefined -Wl,--exclude-libs,ALL)

# Both libraries are loaded at run time. Where the toolkit lacks them, NVIDIA's wheels have them.
set(wheels nvidia/cu${CUDAToolkit_VERSION_MAJOR})
foreach(header nvjpeg cufile)
  find_path(${header}_INCLUDE_DIR ${header}.h HINTS ${CUDAToolkit_INCLUDE_DIRS} ${CMAKE_PREFIX_PATH}
    PATH_SUFFIXES ${wheels}/include)
  if(${header}_INCLUDE_DIR)
    target_include_directories(feedline_cuda SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS} ${${header}_INCLUDE_DIR})
  else()
    message(STATUS "Building without ${header}")
  endif()
endforeach()

set_target_properties(feedline_cuda PROPERTIES
  INSTALL_RPATH "$ORIGIN;$ORIGIN/../../${wheels}/lib;${CUDAToolkit_LIBRARY_DIR}")
