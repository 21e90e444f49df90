/* The faftrack library for C99, and for any language that can call C. Each function does what its
 * namesake in faf/tracker.h, faf/state.h or faf/parameters.h does.
 *
 * No exception leaves a call, and a null pointer is an error like any other. After an error, a
 * call's outputs are as they were. Each faf_*_free() takes null, and objects may be freed in any
 * order. Use a tracker from one thread at a time; models and states may be shared. */
#ifndef FAF_FAF_H
#define FAF_FAF_H

/* NOLINTBEGIN(modernize-*) */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum faf_code {
  FAF_OK,
  FAF_BAD_ARGUMENT,
  FAF_FAILED, /* A bad model file or state, or a failure of the device or the disk. */
  FAF_OUT_OF_MEMORY
} faf_code;

/* The cause of this thread's latest error, valid until its next one. */
const char* faf_last_error(void);
const char* faf_version(void);

faf_code faf_usable_cores(int* cores);
/* Writes up to `capacity` indices, and gives the number of all of them. */
faf_code faf_usable_gpus(int* indices, int capacity, int* count);

typedef struct faf_model faf_model;
typedef struct faf_parameters faf_parameters;
typedef struct faf_tracker faf_tracker;
typedef struct faf_state faf_state;

/* "faf" and "histogram" are the built-in models. Anything else is a path. */
faf_code faf_model_open(const char* name, faf_model** model);
void faf_model_free(faf_model* model);
/* These two texts live as long as the model. */
faf_code faf_model_description(const faf_model* model, const char** text);
faf_code faf_model_fingerprint(const faf_model* model, const char** text);
faf_code faf_model_parameters(const faf_model* model, faf_parameters** parameters);

faf_code faf_parameters_preset(const char* name, faf_parameters** parameters);
void faf_parameters_free(faf_parameters* parameters);
faf_code faf_parameters_set(faf_parameters* parameters, const char* name, double value);
faf_code faf_parameters_get(const faf_parameters* parameters, const char* name, double* value);

/* All zeros are the defaults. */
typedef struct faf_options {
  const char* device; /* "auto", "cpu", "cuda" or "cuda:N". */
  int threads;
  int max_targets; /* 0 means 1. */
  uint64_t seed;
  int exact_cpu;
  const faf_parameters* parameters; /* They are copied. Null takes the model's. */
} faf_options;

enum { FAF_RGB, FAF_BGR, FAF_RGBA, FAF_GREY, FAF_NV12, FAF_NV12_BT709, FAF_BGRA };

/* Borrowed 8-bit pixels. All after `format` may be zero. */
typedef struct faf_image {
  const uint8_t* pixels;
  int width, height;
  int format;
  size_t row_bytes;
  const uint8_t* chroma;
  int on_gpu;
  void* cuda_stream;
} faf_image;

/* Top-left corner and size, in pixels. */
typedef struct faf_box {
  float x, y, w, h;
} faf_box;

enum { FAF_TRACKED, FAF_UNCERTAIN, FAF_LOST };

typedef struct faf_result {
  int target;
  faf_box box;
  float score;
  int status;
} faf_result;

/* `options` may be null. */
faf_code faf_tracker_create(const faf_model* model, const faf_options* options,
                            faf_tracker** tracker);
void faf_tracker_free(faf_tracker* tracker);
/* The text lives as long as the tracker. */
faf_code faf_tracker_device_name(const faf_tracker* tracker, const char** text);

/* `video` is the place of the target's frames in what faf_tracker_track() gets: 0 for one video. */
faf_code faf_tracker_add(faf_tracker* tracker, const faf_image* image, faf_box box, int video,
                         int* target);
faf_code faf_tracker_restart(faf_tracker* tracker, int target, const faf_image* image, faf_box box);
faf_code faf_tracker_correct(faf_tracker* tracker, int target, const faf_image* image, faf_box box);
faf_code faf_tracker_remove(faf_tracker* tracker, int target);
/* Takes the next image of each video. The results are valid until the next such call. */
faf_code faf_tracker_track(faf_tracker* tracker, const faf_image* images, int videos,
                           const faf_result** results, int* count);

/* `note` may be null. */
faf_code faf_tracker_save(const faf_tracker* tracker, const int* targets, int count,
                          const char* note, faf_state** state);
/* Writes the numbers of the state's targets, for all of which there must be `capacity`. */
faf_code faf_tracker_restore(faf_tracker* tracker, const faf_state* state, int video, int* targets,
                             int capacity);

faf_code faf_state_load(const char* path, faf_state** state);
faf_code faf_state_from_bytes(const void* bytes, size_t size, faf_state** state);
void faf_state_free(faf_state* state);
faf_code faf_state_write(const faf_state* state, const char* path);
/* The bytes and the note live as long as the state. */
faf_code faf_state_bytes(const faf_state* state, const void** bytes, size_t* size);
faf_code faf_state_note(const faf_state* state, const char** text);
faf_code faf_state_targets(const faf_state* state, int* count);
faf_code faf_state_parameters(const faf_state* state, faf_parameters** parameters);
/* The built-in model, of this release or an earlier one, that the state was saved with. */
faf_code faf_state_model(const faf_state* state, faf_model** model);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif
