# nvJPEG interpolates chroma from 12.1 on.
find_package(CUDAToolkit 12.1 QUIET)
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
set_target_properties(feedline_cuda PROPERTIES
  INSTALL_RPATH "$ORIGIN;${NVIDIA_WHEEL_FOLDERS};${CUDAToolkit_LIBRARY_DIR}")
