#pragma once

#include <feedline/array.h>
#include <feedline/audio.h>
#include <feedline/batch_ops.h>
#include <feedline/cache.h>
#include <feedline/config.h>
#include <feedline/credentials.h>
#include <feedline/cuda.h>
#include <feedline/dataset.h>
#include <feedline/error.h>
#include <feedline/format.h>
#include <feedline/geometric_op.h>
#include <feedline/image.h>
#include <feedline/inspect.h>
#include <feedline/loader.h>
#include <feedline/op_registry.h>
#include <feedline/video.h>
